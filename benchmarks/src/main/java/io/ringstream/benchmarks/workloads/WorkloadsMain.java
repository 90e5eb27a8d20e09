package io.ringstream.benchmarks.workloads;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.benchmarks.harness.BenchmarkServers;
import io.ringstream.benchmarks.harness.ScaleOptions;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs each case on new servers, and prints its table row on completion. A failed case does not stop the others. */
@Command(
        name = "scripts/benchmark wide",
        mixinStandardHelpOptions = true,
        description = "Varies one parameter at a time, starting from three nodes, 100-byte values and 100,000 keys.")
public final class WorkloadsMain implements Callable<Integer> {
    @Spec
    private CommandSpec commandSpec = CommandSpec.create();

    @Parameters(
            paramLabel = "CASE",
            completionCandidates = CaseNames.class,
            description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    private List<String> caseNames = new ArrayList<>();

    @Mixin
    private ScaleOptions scale = new ScaleOptions();

    /** Runs the cases that {@code args} selects, and exits with 1 if one fails. */
    public static void main(String[] args) {
        System.exit(execute(new PrintWriter(System.out, true, UTF_8), args));
    }

    static int execute(PrintWriter out, String... args) {
        return new CommandLine(new WorkloadsMain()).setOut(out).execute(args);
    }

    @Override
    public Integer call() throws Exception {
        List<BenchmarkCase> cases = caseNames.isEmpty()
                ? BenchmarkCase.listAll()
                : caseNames.stream().map(this::findCase).toList();
        PrintWriter out = commandSpec.commandLine().getOut();
        try (var servers = new BenchmarkServers(3)) {
            out.println(servers.describeEnvironment() + ". Medians, with the minimum and maximum of the rounds.\n");
            runCase(findCase("standard"), servers, scale.scaleRoundCount(3)); // JVM warm-up; the result is discarded.
        }
        out.println(CaseResults.formatHeader());
        int exitCode = 0;
        for (BenchmarkCase benchmarkCase : cases) {
            long startNanos = System.nanoTime();
            try (var servers = new BenchmarkServers(benchmarkCase.nodeCount())) {
                out.println(runCase(benchmarkCase, servers, benchmarkCase.repeated() ? scale.scaleRoundCount(3) : 1)
                        .formatRow(benchmarkCase.title()));
            } catch (RuntimeException e) {
                out.println("| " + benchmarkCase.title() + " | failed: " + e + " |");
                e.printStackTrace(commandSpec.commandLine().getErr());
                exitCode = 1;
            }
            System.err.println(
                    benchmarkCase.name() + " took " + (System.nanoTime() - startNanos) / 1_000_000_000 + " s");
        }
        return exitCode;
    }

    private CaseResults runCase(BenchmarkCase benchmarkCase, BenchmarkServers servers, int roundCount)
            throws Exception {
        var results = new CaseResults();
        for (int round = 0; round < roundCount; round++) {
            servers.reset();
            benchmarkCase.round().run(new RoundContext(servers, scale, results));
        }
        return results;
    }

    private BenchmarkCase findCase(String name) {
        return BenchmarkCase.listAll().stream()
                .filter(candidate -> candidate.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new ParameterException(commandSpec.commandLine(), "Unknown case: " + name));
    }

    static final class CaseNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return BenchmarkCase.listAll().stream().map(BenchmarkCase::name).iterator();
        }
    }
}
