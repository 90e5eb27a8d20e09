package io.ringstream.ring;

/** Thrown when a new node list is valid, but the strategy does not support the change from the current list to it. */
public final class UnsupportedChangeException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    UnsupportedChangeException(String message) {
        super(message);
    }
}
