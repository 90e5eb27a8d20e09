package io.ringstream.cli.dashboard;

import io.ringstream.StreamActivity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Records per second between two samples. */
final class RateCalculator {
    private final Map<String, List<StreamActivity.Partition>> previousPartitions = new HashMap<>();
    private final double elapsedSeconds;

    RateCalculator(@Nullable Sample previous, Sample current) {
        if (previous != null) {
            previous.streams().forEach(stream -> previousPartitions.put(stream.name(), stream.partitions()));
        }
        elapsedSeconds = previous == null ? 0 : (current.timeMillis() - previous.timeMillis()) / 1000.0;
    }

    /** Null unless both samples measured the partition, and it is still the same one. */
    @Nullable
    Double computeRate(StreamActivity stream, int partition) {
        List<StreamActivity.Partition> previous = previousPartitions.getOrDefault(stream.name(), List.of());
        Long startCount = previous.size() == stream.partitions().size()
                ? previous.get(partition).published()
                : null;
        Long endCount = stream.partitions().get(partition).published();
        return startCount == null || endCount == null || endCount < startCount || elapsedSeconds <= 0
                ? null
                : Math.round(100 * (endCount - startCount) / elapsedSeconds) / 100.0;
    }
}
