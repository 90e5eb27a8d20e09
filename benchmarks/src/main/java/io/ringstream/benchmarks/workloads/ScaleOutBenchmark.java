package io.ringstream.benchmarks.workloads;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RingstreamDriver;
import io.ringstream.cli.bench.ThroughputMeter;
import io.ringstream.cli.bench.Workload;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Measures node CPU time per record written and read by one group, and projects the throughput with a dedicated core
 * per node. The projection assumes enough clients and bandwidth, and unchanged batch sizes.
 */
final class ScaleOutBenchmark {
    private static final int PROJECTION_PARTITION_COUNT = 1024;

    private ScaleOutBenchmark() {}

    /** The node with the highest CPU time per record limits the projected throughput. */
    static void measureNodeCpu(RoundContext context) throws InterruptedException {
        double[] cpuSecondsByNode = measureCpuSecondsPerRecord(context, StreamOptions.defaults());
        double maxCpuSeconds = Arrays.stream(cpuSecondsByNode).max().orElseThrow();
        context.results().addSample("busiest node, µs per record", maxCpuSeconds * 1e6);
        context.results().addSample("projected records/s with a core per node", 1 / maxCpuSeconds);
    }

    /** 64 partitions cannot be distributed evenly over 100 nodes, so this uses {@code PROJECTION_PARTITION_COUNT}. */
    static void projectToHundredNodes(RoundContext context) throws InterruptedException {
        double[] cpuSecondsByNode = measureCpuSecondsPerRecord(
                context, StreamOptions.defaults().withPartitions(PROJECTION_PARTITION_COUNT));
        double maxCpuSeconds = Arrays.stream(cpuSecondsByNode).max().orElseThrow();
        context.results()
                .addSample("projected records/s on 100 nodes", 100.0 / cpuSecondsByNode.length / maxCpuSeconds);
    }

    private static double[] measureCpuSecondsPerRecord(RoundContext context, StreamOptions options)
            throws InterruptedException {
        int recordCount = context.scaleRecordCount(1);
        try (Ringstream cluster = context.servers().connect()) {
            BenchmarkDriver driver =
                    new RingstreamDriver(cluster, Workload.standard(), List.of(RoundContext.STREAM), options);
            double[] cpuAtStart = context.servers().fetchCpuSeconds();
            context.results().addSample(CaseResults.WRITE_RATE, ThroughputMeter.measureWriteRate(driver, recordCount));
            double[] cpuAfterWrite = context.servers().fetchCpuSeconds();
            context.results().addSample(CaseResults.READ_RATE, ThroughputMeter.measureReadRate(driver, recordCount));
            double[] cpuAfterRead = context.servers().fetchCpuSeconds();
            context.results()
                    .addSample(
                            "CPU of all nodes, µs per write",
                            (sum(cpuAfterWrite) - sum(cpuAtStart)) / recordCount * 1e6);
            context.results()
                    .addSample(
                            "CPU of all nodes, µs per read",
                            (sum(cpuAfterRead) - sum(cpuAfterWrite)) / recordCount * 1e6);
            return IntStream.range(0, cpuAtStart.length)
                    .mapToDouble(nodeIndex -> (cpuAfterRead[nodeIndex] - cpuAtStart[nodeIndex]) / recordCount)
                    .toArray();
        }
    }

    private static double sum(double[] seconds) {
        return Arrays.stream(seconds).sum();
    }
}
