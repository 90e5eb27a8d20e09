package io.ringstream.benchmarks.workloads;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ringstream.Ringstream;
import io.ringstream.benchmarks.baselines.ManualShardingDriver;
import io.ringstream.benchmarks.harness.BenchmarkServers;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.ThroughputMeter;
import io.ringstream.cli.bench.Workload;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Measures {@code bin/ringstream} from process start to exit, with standard input and output redirected to files. */
final class CliBenchmark implements AutoCloseable {
    private static final int KEY_COUNT = 100_000;
    private static final int TIMEOUT_MINUTES = 3;
    /** Pads a record index of up to seven digits to a value of about 100 bytes. */
    private static final String PADDING = "x".repeat(93);

    private final RoundContext context;
    private final Path inputFile = Files.createTempFile("ringstream-input-", ".jsonl");
    private final Path outputFile = Files.createTempFile("ringstream-output-", ".jsonl");

    private CliBenchmark(RoundContext context) throws IOException {
        this.context = context;
        // Ctrl-C exits without calling close().
        inputFile.toFile().deleteOnExit();
        outputFile.toFile().deleteOnExit();
    }

    static void measureProduceAndConsume(RoundContext context) throws IOException, InterruptedException {
        int recordCount = context.scaleRecordCount(1);
        try (var cli = new CliBenchmark(context)) {
            cli.writeInputFile(recordCount);
            context.results()
                    .addSample(
                            CaseResults.WRITE_RATE,
                            recordCount / cli.measureCommandSeconds("produce", RoundContext.STREAM));
            cli.verifyStoredCount(recordCount);
            double seconds = cli.measureCommandSeconds(
                    "consume", RoundContext.STREAM, "--group", "bench", "--count", Integer.toString(recordCount));
            cli.verifyOutput(recordCount);
            context.results().addSample(CaseResults.READ_RATE, recordCount / seconds);
        }
    }

    /** Imports from a fourth server, which Jedis populates. */
    static void measureImport(RoundContext context) throws IOException, InterruptedException {
        int recordCount = context.scaleRecordCount(1);
        try (var cli = new CliBenchmark(context);
                var source = new BenchmarkServers(1);
                BenchmarkDriver jedisDriver = ManualShardingDriver.withJedis(source, Workload.standard())) {
            context.results()
                    .addSample(
                            CaseResults.JEDIS_WRITE_RATE, ThroughputMeter.measureWriteRate(jedisDriver, recordCount));
            String[] command = {
                "import", RoundContext.STREAM,
                "--source", source.getUris(),
                "--source-stream", ManualShardingDriver.STREAM,
                "--key-field", ManualShardingDriver.KEY_FIELD
            };
            context.results().addSample(CaseResults.WRITE_RATE, recordCount / cli.measureCommandSeconds(command));
            context.results()
                    .addSample("seconds for a second import with no new entries", cli.measureCommandSeconds(command));
            cli.verifyStoredCount(recordCount);
        }
    }

    static void measureStartup(RoundContext context) throws IOException, InterruptedException {
        try (var cli = new CliBenchmark(context)) {
            cli.writeInputFile(1);
            context.results().addSample("seconds for `--version`", cli.measureCommandSeconds("--version"));
            context.results()
                    .addSample(
                            "seconds for the first `produce`",
                            cli.measureCommandSeconds("produce", RoundContext.STREAM));
            context.results()
                    .addSample(
                            "seconds for the second `produce`",
                            cli.measureCommandSeconds("produce", RoundContext.STREAM));
            context.results().addSample("seconds for `status`", cli.measureCommandSeconds("status"));
            context.results()
                    .addSample(
                            "seconds for `consume`",
                            cli.measureCommandSeconds(
                                    "consume", RoundContext.STREAM, "--group", "bench", "--count", "1"));
            cli.verifyOutput(1);
        }
    }

    @Override
    public void close() throws IOException {
        Files.delete(inputFile);
        Files.delete(outputFile);
    }

    private double measureCommandSeconds(String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                requireNonNull(System.getenv("RINGSTREAM_TOOL"), "RINGSTREAM_TOOL is not set; run scripts/benchmark")));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectInput(inputFile.toFile())
                .redirectOutput(outputFile.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().keySet().removeIf(name -> name.startsWith("RINGSTREAM_") || name.equals("JAVA_OPTS"));
        builder.environment().put("RINGSTREAM_REDIS", context.servers().getUris());
        long startNanos = System.nanoTime();
        Process process = builder.start();
        if (!process.waitFor(TIMEOUT_MINUTES, TimeUnit.MINUTES)) {
            process.destroyForcibly();
        }
        int exitCode = process.waitFor();
        if (exitCode != 0) {
            throw new IllegalStateException("ringstream " + arguments[0] + " exited with code " + exitCode);
        }
        return (System.nanoTime() - startNanos) / 1e9;
    }

    private void writeInputFile(int recordCount) throws IOException {
        try (Writer lines = Files.newBufferedWriter(inputFile)) {
            for (int recordIndex = 0; recordIndex < recordCount; recordIndex++) {
                lines.write("{\"key\":\"key-" + recordIndex % KEY_COUNT + "\",\"fields\":{\"v\":\"" + PADDING
                        + recordIndex + "\"}}\n");
            }
        }
    }

    private void verifyStoredCount(int recordCount) {
        try (Ringstream cluster = Ringstream.builder()
                .redis(context.servers().getUris())
                .observer()
                .connect()) {
            long storedCount = cluster.stream(RoundContext.STREAM).length();
            if (storedCount != recordCount) {
                throw new IllegalStateException(storedCount + " of " + recordCount + " records are stored");
            }
        }
    }

    private void verifyOutput(int recordCount) throws IOException {
        var printedIndexes = new BitSet();
        try (MappingIterator<JsonNode> lines =
                new ObjectMapper().readerFor(JsonNode.class).readValues(outputFile.toFile())) {
            lines.forEachRemaining(line -> printedIndexes.set(
                    Integer.parseInt(line.at("/fields/v").asText().substring(PADDING.length()))));
        }
        if (printedIndexes.nextClearBit(0) != recordCount) {
            throw new IllegalStateException("consume did not print record " + printedIndexes.nextClearBit(0));
        }
    }
}
