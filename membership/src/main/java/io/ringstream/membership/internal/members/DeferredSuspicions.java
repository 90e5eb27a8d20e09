package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.timing.TimeoutMultiplier;
import io.ringstream.membership.internal.timing.Timeouts;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/**
 * Delays suspicion after a failed ping, so that a late ack can cancel it. A suspicion costs a frame for every member.
 */
public final class DeferredSuspicions {
    private record FailedPing(long failedAt, boolean reported) {}

    private final Timeouts timeouts;
    private final TimeoutMultiplier timeoutMultiplier;
    private final Map<String, FailedPing> failedPingsById = new HashMap<>();

    /** Creates the component without failed pings. */
    public DeferredSuspicions(Timeouts timeouts, TimeoutMultiplier timeoutMultiplier) {
        this.timeouts = timeouts;
        this.timeoutMultiplier = timeoutMultiplier;
    }

    /** Starts the suspicion delay of the member {@code id}, unless it is already running. */
    public void onPingTimeout(String id, long now) {
        failedPingsById.merge(
                id, new FailedPing(now, false), (previous, latest) -> previous.reported() ? latest : previous);
    }

    /** Cancels the deferred suspicion of the member {@code id}, if there is one, and records the late ack. */
    public void onAck(String id, long now) {
        if (failedPingsById.remove(id) != null) {
            timeoutMultiplier.recordLateAck(now);
        }
    }

    /** Returns true if a failed ping is still recorded. */
    public boolean hasPending() {
        return !failedPingsById.isEmpty();
    }

    /**
     * Passes each member whose delay has expired to {@code onSuspect}. Its entry is retained a little longer, so that a
     * late ack still raises the {@link TimeoutMultiplier}.
     */
    public void reportExpired(ToLongFunction<String> delayMillisById, Consumer<String> onSuspect, long now) {
        for (var iterator = failedPingsById.entrySet().iterator(); iterator.hasNext(); ) {
            Map.Entry<String, FailedPing> entry = iterator.next();
            FailedPing failedPing = entry.getValue();
            long overdueMillis = now - failedPing.failedAt() - delayMillisById.applyAsLong(entry.getKey());
            if (!failedPing.reported() && overdueMillis >= 0) {
                entry.setValue(new FailedPing(failedPing.failedAt(), true));
                onSuspect.accept(entry.getKey());
            } else if (overdueMillis > timeouts.multiplierDecayMillis()) {
                iterator.remove();
            }
        }
    }
}
