package io.ringstream;

import io.ringstream.RingstreamException.Reason;
import org.jspecify.annotations.Nullable;

/** Thrown when a publish is not acknowledged. {@link #outcome()} tells whether the record may still be stored. */
public final class PublishException extends RingstreamException {
    private static final long serialVersionUID = 1;

    /** Whether the record of a failed publish may be stored. */
    public enum Outcome {
        /** The record is not stored and never will be, so publishing it again creates no duplicate. */
        NOT_WRITTEN,
        /**
         * The record may be stored. It appears at most once, and never after a record with the same key that this client
         * published later.
         */
        UNKNOWN
    }

    /** Whether the record may be stored. */
    private final Outcome outcome;

    /**
     * Creates an exception without a cause.
     *
     * @param outcome whether the record may be stored
     * @param reason the category of the failure
     * @param message the description, which must contain no secret and no record content
     */
    public PublishException(Outcome outcome, Reason reason, String message) {
        super(reason, message);
        this.outcome = outcome;
    }

    /**
     * Creates an exception with a cause.
     *
     * @param outcome whether the record may be stored
     * @param reason the category of the failure
     * @param message the description, which must contain no secret and no record content
     * @param cause the underlying failure, or null; the same restriction applies to its messages
     */
    public PublishException(Outcome outcome, Reason reason, String message, @Nullable Throwable cause) {
        super(reason, message, cause);
        this.outcome = outcome;
    }

    /** {@return whether the record may be stored} */
    public Outcome outcome() {
        return outcome;
    }
}
