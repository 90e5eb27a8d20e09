package io.ringstream.benchmarks.workloads;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.benchmarks.harness.BenchmarkServers;
import io.ringstream.benchmarks.harness.ScaleOptions;
import io.ringstream.cli.bench.RingstreamDriver;
import io.ringstream.cli.bench.Workload;
import java.util.List;

/** The inputs of one round of a case: empty servers, the scale options, and the collector of its results. */
record RoundContext(BenchmarkServers servers, ScaleOptions scale, CaseResults results) {
    static final String STREAM = "bench";

    private static final int STANDARD_RECORD_COUNT = 1_500_000;

    /** Creates a driver for the standard workload, on a stream with default options. */
    static RingstreamDriver createStandardDriver(Ringstream cluster, String streamName) {
        return new RingstreamDriver(cluster, Workload.standard(), List.of(streamName), StreamOptions.defaults());
    }

    /** Returns {@code STANDARD_RECORD_COUNT * multiplier}, adjusted by the scale options. */
    int scaleRecordCount(double multiplier) {
        return scale.scaleRecordCount(STANDARD_RECORD_COUNT * multiplier);
    }
}
