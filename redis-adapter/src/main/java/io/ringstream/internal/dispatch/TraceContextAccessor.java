package io.ringstream.internal.dispatch;

import io.ringstream.Delivery;
import io.ringstream.internal.record.StoredRecord;
import org.jspecify.annotations.Nullable;

/** Reads a delivery's trace context, which the public API does not expose. */
public final class TraceContextAccessor {
    private TraceContextAccessor() {}

    /**
     * {@return the producer's encoded trace context, or null if it sent none}
     *
     * @param delivery a record that this package passed to a handler
     * @throws ClassCastException if {@code delivery} has another origin
     */
    public static byte @Nullable [] getTraceContext(Delivery delivery) {
        StoredRecord record =
                delivery instanceof InFlightRecord inFlight ? inFlight.getStoredRecord() : (StoredRecord) delivery;
        return record.getTraceContext();
    }
}
