package io.ringstream.benchmarks.workloads;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.Ringstream;
import io.ringstream.benchmarks.harness.JvmProcesses;
import io.ringstream.benchmarks.harness.ParallelRunner;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.ThroughputMeter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Cases whose clients run in child JVMs; see {@link WorkloadWorker}. */
final class MultiProcessBenchmark {
    /** Divides the key count, so each key has a single producer and its order can be verified. */
    private static final int PRODUCER_COUNT = 8;

    /** Eight JIT compilers compete with the producers for CPU, and need many rounds to reach steady state. */
    private static final int WARM_UP_ROUNDS = 12;

    private record Throughput(double writeRate, double readRate) {}

    private MultiProcessBenchmark() {}

    static void measureProducerProcesses(RoundContext context) throws IOException, InterruptedException {
        int recordCount = context.scaleRecordCount(2);
        List<Process> workers = new ArrayList<>();
        try (Ringstream cluster = context.servers().connect()) {
            for (int i = 0; i < PRODUCER_COUNT; i++) {
                workers.add(startWorker(context, "512m"));
            }
            for (int round = -WARM_UP_ROUNDS; round < context.scale().scaleRoundCount(3); round++) {
                String stream = RoundContext.STREAM + round;
                try (BenchmarkDriver driver = RoundContext.createStandardDriver(cluster, stream)) {
                    double seconds = ThroughputMeter.measureSeconds(() -> ParallelRunner.runTasks(
                            PRODUCER_COUNT,
                            workerIndex -> sendCommand(
                                    workers.get(workerIndex),
                                    "write " + stream + " " + recordCount + " " + workerIndex + " " + PRODUCER_COUNT)));
                    ThroughputMeter.verifyStoredCount(driver, recordCount);
                    if (round >= 0) {
                        context.results().addSample(CaseResults.WRITE_RATE, recordCount / seconds);
                        context.results()
                                .addSample(CaseResults.READ_RATE, ThroughputMeter.measureReadRate(driver, recordCount));
                    }
                }
            }
        } finally {
            killWorkers(workers);
        }
    }

    /** Alternates between clients with 256 MB and 2 GB of heap. At full scale, the backlog exceeds the small heap. */
    static void measureSmallHeap(RoundContext context) throws IOException, InterruptedException {
        List<Process> workers = new ArrayList<>();
        try {
            workers.add(startWorker(context, "256m"));
            workers.add(startWorker(context, "2g"));
            for (int round = -WARM_UP_ROUNDS; round < context.scale().scaleRoundCount(7); round++) {
                Throughput smallHeap = measureThroughput(context, workers.getFirst());
                Throughput largeHeap = measureThroughput(context, workers.getLast());
                if (round >= 0) {
                    context.results().addSample(CaseResults.WRITE_RATE, smallHeap.writeRate());
                    context.results().addSample(CaseResults.READ_RATE, smallHeap.readRate());
                    context.results()
                            .addSample(
                                    "write rate relative to a 2 GB heap",
                                    smallHeap.writeRate() / largeHeap.writeRate());
                    context.results()
                            .addSample(
                                    "read rate relative to a 2 GB heap", smallHeap.readRate() / largeHeap.readRate());
                }
            }
        } finally {
            killWorkers(workers);
        }
    }

    private static Throughput measureThroughput(RoundContext context, Process worker) throws IOException {
        String[] rates = sendCommand(worker, "round " + RoundContext.STREAM + " " + context.scaleRecordCount(2))
                .split(" ", -1);
        return new Throughput(Double.parseDouble(rates[0]), Double.parseDouble(rates[1]));
    }

    private static Process startWorker(RoundContext context, String heapSize) throws IOException {
        return new ProcessBuilder(JvmProcesses.buildCommand(
                        "-Xms" + heapSize,
                        "-Xmx" + heapSize,
                        "-XX:+ExitOnOutOfMemoryError",
                        WorkloadWorker.class.getName(),
                        context.servers().getUris()))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static String sendCommand(Process worker, String command) throws IOException {
        worker.outputWriter(UTF_8).append(command).append('\n').flush();
        String reply = worker.inputReader(UTF_8).readLine();
        if (reply == null) {
            throw new IllegalStateException("A worker process exited during the command: " + command);
        }
        return reply;
    }

    private static void killWorkers(List<Process> workers) throws InterruptedException {
        workers.forEach(Process::destroyForcibly);
        for (Process worker : workers) {
            worker.waitFor();
        }
    }
}
