package io.ringstream.simulation;

import io.ringstream.simulation.scenario.SimulationRun;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The totals of many simulation runs. Thread-safe. */
final class SimulationStats {
    private final List<String> failures = new ArrayList<>();
    private final Map<String, Integer> faultCounts = new TreeMap<>();
    private long passedCount;
    private long simulatedMillis;
    private long acknowledgedCount;

    synchronized void recordPass(SimulationRun.Summary summary) {
        passedCount++;
        simulatedMillis += summary.simulatedMillis();
        acknowledgedCount += summary.acknowledgedCount();
        summary.faultCounts().forEach((fault, count) -> faultCounts.merge(fault, count, Integer::sum));
    }

    synchronized void recordFailure(String description) {
        failures.add(description);
    }

    synchronized List<String> listFailures() {
        return List.copyOf(failures);
    }

    @Override
    public synchronized String toString() {
        long totalFaultCount =
                faultCounts.values().stream().mapToLong(count -> count).sum();
        return "%d seeds passed and %d failed, with %d simulated seconds, %d acknowledged records and %d faults: %s"
                .formatted(
                        passedCount,
                        failures.size(),
                        simulatedMillis / 1000,
                        acknowledgedCount,
                        totalFaultCount,
                        faultCounts);
    }
}
