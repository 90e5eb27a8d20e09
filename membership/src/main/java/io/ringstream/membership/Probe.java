package io.ringstream.membership;

import java.util.concurrent.CompletionStage;

/** A health check that the agent runs against its watched endpoints. */
@FunctionalInterface
public interface Probe {
    /**
     * Starts one check without blocking. The agent starts the next check even if this one is incomplete, so a check
     * should time out after a few seconds.
     *
     * @param endpoint the name of a watched endpoint
     * @return the result; an exception, or a stage that never completes, is treated as no response
     */
    CompletionStage<Result> probe(String endpoint);

    /** The result of one check. */
    enum Result {
        /** The endpoint responded. */
        REACHED,
        /** The connection was refused. The endpoint can be declared down without waiting for a timeout. */
        REFUSED,
        /** The check failed in another way. The same timeout applies as for an endpoint that does not respond. */
        FAILED
    }
}
