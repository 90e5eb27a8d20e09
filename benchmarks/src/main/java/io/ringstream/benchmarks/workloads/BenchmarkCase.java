package io.ringstream.benchmarks.workloads;

import io.ringstream.cli.bench.Workload;
import java.util.List;

/**
 * One variation of the standard workload.
 *
 * @param name the command-line argument that selects the case
 * @param title the label of the case's table row
 * @param nodeCount the number of Redis servers to start
 * @param repeated false if a single round is long, or includes its own warm-up and repetitions
 * @param round the measurement to run
 */
record BenchmarkCase(String name, String title, int nodeCount, boolean repeated, Round round) {
    private static final int KEY_COUNT = 100_000;

    /** One round of measurement. */
    @FunctionalInterface
    interface Round {
        void run(RoundContext context) throws Exception;
    }

    static List<BenchmarkCase> listAll() {
        return List.of(
                createRepeated(
                        "standard",
                        "Standard",
                        context -> WorkloadVariants.compareWithJedis(context, Workload.standard(), 1)),
                createRepeated(
                        "10b",
                        "Values of 10 B",
                        context -> WorkloadVariants.compareWithJedis(context, new Workload(KEY_COUNT, 10, 1), 1)),
                createRepeated(
                        "1kb",
                        "Values of 1 KB",
                        context -> WorkloadVariants.compareWithJedis(context, new Workload(KEY_COUNT, 1000, 1), 0.2)),
                createRepeated(
                        "100kb",
                        "Values of 100 KB",
                        context ->
                                WorkloadVariants.compareWithJedis(context, new Workload(KEY_COUNT, 100_000, 1), 0.002)),
                createRepeated(
                        "fields",
                        "Ten fields of 10 B",
                        context -> WorkloadVariants.compareWithJedis(context, new Workload(KEY_COUNT, 10, 10), 0.5)),
                createRepeated(
                        "hot-key",
                        "One hot key",
                        context -> WorkloadVariants.compareWithJedis(context, new Workload(1, 100, 1), 1)),
                createRepeated(
                        "partitions-1",
                        "1 partition",
                        context -> WorkloadVariants.measureStreamLayout(context, 1, 1, 1)),
                createRepeated(
                        "partitions-1024",
                        "1,024 partitions",
                        context -> WorkloadVariants.measureStreamLayout(context, 1, 1024, 1)),
                createSingleRound(
                        "streams",
                        "100 streams",
                        context -> WorkloadVariants.measureStreamLayout(context, WorkloadVariants.STREAM_COUNT, 64, 1)),
                createSingleRound("streams-live", "100 streams under a light load", WorkloadVariants::measureLightLoad),
                createRepeated(
                        "groups",
                        "20 concurrent groups, all deliveries counted",
                        WorkloadVariants::measureConcurrentGroups),
                createSingleRound(
                        "producers", "Eight producer processes", MultiProcessBenchmark::measureProducerProcesses),
                new BenchmarkCase("nodes-1", "1 node, 1 replica", 1, true, ScaleOutBenchmark::measureNodeCpu),
                new BenchmarkCase("nodes-3", "3 nodes", 3, true, ScaleOutBenchmark::measureNodeCpu),
                new BenchmarkCase("nodes-12", "12 nodes", 12, true, ScaleOutBenchmark::measureNodeCpu),
                new BenchmarkCase(
                        "nodes-100", "12 nodes, 1,024 partitions", 12, true, ScaleOutBenchmark::projectToHundredNodes),
                createSingleRound(
                        "backlog",
                        "Ten times the backlog",
                        context -> WorkloadVariants.measureStreamLayout(context, 1, 64, 10)),
                createSingleRound("heap", "A 256 MB heap", MultiProcessBenchmark::measureSmallHeap),
                createSingleRound(
                        "commands", "`produce` and `consume`, with start-up", CliBenchmark::measureProduceAndConsume),
                createSingleRound("import", "`import`, with start-up", CliBenchmark::measureImport),
                createRepeated("range", "Range reads", RangeReadBenchmark::measureRangeReads),
                createRepeated("start-up", "Start-up", CliBenchmark::measureStartup),
                createSingleRound("repair", "Repair after a node restarts empty", MaintenanceBenchmark::measureRepair),
                createSingleRound("idle", "An idle subscription", MaintenanceBenchmark::measureIdleRoundTrips));
    }

    private static BenchmarkCase createRepeated(String name, String title, Round round) {
        return new BenchmarkCase(name, title, 3, true, round);
    }

    private static BenchmarkCase createSingleRound(String name, String title, Round round) {
        return new BenchmarkCase(name, title, 3, false, round);
    }
}
