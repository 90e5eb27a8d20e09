package io.ringstream.simulation.node;

/** A Redis error reply. */
public final class ErrorReply extends RuntimeException {
    private static final long serialVersionUID = 1;

    ErrorReply(String text) {
        super(text, null, false, false);
    }
}
