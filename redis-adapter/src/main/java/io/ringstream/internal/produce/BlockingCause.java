package io.ringstream.internal.produce;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Why a partition accepts no writes at present.
 *
 * @param reason the reason of the publishes that fail because of it
 * @param description builds the text for an error message
 * @param sinceMillis when it began, on the event loop's clock
 * @param failure the exception of a failed call, if there is one
 */
record BlockingCause(
        Reason reason,
        Supplier<String> description,
        long sinceMillis,
        @Nullable RingstreamException failure) {
    /** For a cause that fails a publish at once, so that its age does not matter. */
    static BlockingCause of(Reason reason, String description) {
        return new BlockingCause(reason, () -> description, 0, null);
    }

    static BlockingCause fromFailure(RingstreamException failure, long sinceMillis) {
        return new BlockingCause(failure.reason(), () -> String.valueOf(failure.getMessage()), sinceMillis, failure);
    }

    /** Returns this cause as the continuation of {@code previous}, whose start time it keeps. */
    BlockingCause continueFrom(@Nullable BlockingCause previous) {
        return previous == null
                ? this
                : new BlockingCause(reason, description, Math.min(previous.sinceMillis, sinceMillis), failure);
    }
}
