package io.ringstream.cli.admin;

import io.ringstream.RingstreamException;
import io.ringstream.cli.console.Units;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts that are only informational. An unreachable partition makes a count unknown (null), but must not fail the
 * command.
 */
final class BestEffortCount {
    private BestEffortCount() {}

    static @Nullable Long fetchOrNull(Supplier<Long> query) {
        try {
            return query.get();
        } catch (RingstreamException e) {
            if (e.reason() != RingstreamException.Reason.UNREACHABLE) {
                throw e;
            }
            return null;
        }
    }

    static String formatCount(@Nullable Long count, String noun) {
        return count == null ? "an unknown number of " + noun + "s" : Units.formatCount(count, noun);
    }
}
