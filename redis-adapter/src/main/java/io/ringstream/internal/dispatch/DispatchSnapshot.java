package io.ringstream.internal.dispatch;

import io.ringstream.RecordId;
import org.jspecify.annotations.Nullable;

/**
 * The state of one partition's records at one moment.
 *
 * @param running the id of the oldest running record, or null if none is running
 * @param attempt the attempt number of {@code running}, or 0
 * @param hasRecords whether any fetched record is not completed
 * @param failing whether any in-flight record has failed
 * @param isolating see {@link PartitionDispatcher#isIsolating}
 */
public record DispatchSnapshot(
        @Nullable RecordId running, int attempt, boolean hasRecords, boolean failing, boolean isolating) {
    /** A partition without records. */
    public static final DispatchSnapshot EMPTY = new DispatchSnapshot(null, 0, false, false, false);
}
