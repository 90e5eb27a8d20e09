package io.ringstream.internal.fetch;

import io.ringstream.Gap;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of one read from either end of a {@link PartitionRange}: some entries, or else a gap.
 *
 * @param entries the entries, in the order of reading
 * @param gap the records that were skipped because they are no longer stored, or null
 * @param remainingRange the part of the range that is still to be read
 */
public record RangePage(List<StreamEntry> entries, @Nullable Gap gap, PartitionRange remainingRange) {}
