package io.ringstream.simulation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.simulation.node.Lua;
import io.ringstream.simulation.scenario.FaultLevel;
import io.ringstream.simulation.scenario.SimulationRun;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SimulationTest {
    private static final int SEED_COUNT = 300;
    private static final int MAX_FAILURES = 10;

    private final Lua lua = new Lua();

    @Test
    @DisabledIfSystemProperty(named = "simulation.seed", matches = ".+")
    void allSeedsPreserveInvariantsAndConverge() throws IOException {
        long firstSeed = Long.getLong("simulation.from", 1);
        Long minutes = Long.getLong("simulation.minutes");
        long deadlineNanos = System.nanoTime() + TimeUnit.MINUTES.toNanos(minutes == null ? 0 : minutes);
        var nextSeed = new AtomicLong(firstSeed);
        var stats = new SimulationStats();

        IntStream.range(0, Runtime.getRuntime().availableProcessors())
                .parallel()
                .forEach(_ -> {
                    var threadLua = new Lua();
                    while (stats.listFailures().size() < MAX_FAILURES) {
                        long seed = nextSeed.getAndIncrement();
                        if (minutes == null ? seed >= firstSeed + SEED_COUNT : System.nanoTime() - deadlineNanos > 0) {
                            return;
                        }
                        try {
                            stats.recordPass(new SimulationRun(seed, threadLua, null).run());
                        } catch (AssertionError | RuntimeException failure) {
                            stats.recordFailure(
                                    "-Dsimulation.seed=" + seed + " (" + FaultLevel.of(seed) + "): " + failure);
                        }
                    }
                });

        Files.writeString(Path.of("target", "simulation.txt"), "From seed " + firstSeed + ": " + stats + "\n");
        assertTrue(stats.listFailures().isEmpty(), () -> String.join("\n", stats.listFailures()));
    }

    @Test
    @EnabledIfSystemProperty(named = "simulation.seed", matches = ".+")
    void selectedSeedPassesAndWritesTrace() throws IOException {
        long seed = Long.parseLong(System.getProperty("simulation.seed"));
        try (var trace = new PrintWriter(Files.newBufferedWriter(Path.of("target", "simulation-" + seed + ".log")))) {
            trace.println(new SimulationRun(seed, lua, trace::println).run());
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 3, 4})
    void seedIsDeterministicWithAndWithoutTrace(long seed) {
        List<String> trace = new ArrayList<>();
        List<String> secondTrace = new ArrayList<>();
        SimulationRun.Summary untraced = new SimulationRun(seed, lua, null).run();

        assertEquals(untraced, new SimulationRun(seed, new Lua(), trace::add).run());
        assertEquals(untraced, new SimulationRun(seed, lua, secondTrace::add).run());
        assertEquals(trace, secondTrace);
        assertNotEquals(
                untraced.digest(), new SimulationRun(seed + 4, lua, null).run().digest());
    }
}
