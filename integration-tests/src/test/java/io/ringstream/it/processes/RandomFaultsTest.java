package io.ringstream.it.processes;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.it.processes.ProcessCluster.Role;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Runs servers and separate JVMs under two concurrent fault sequences, one for nodes and one for applications. The seed
 * determines each sequence's order, targets and durations, but not their interleaving. {@code scripts/fault-run} runs
 * it for longer.
 */
@Isolated("a consumer that is starved of CPU loses its leases")
@Timeout(value = 7, unit = TimeUnit.DAYS) // The duration is configurable, and each wait has its own timeout.
class RandomFaultsTest {
    /** The default seed starts with the most severe faults, which suits a short run. */
    private static final long SEED = Long.getLong("faults.seed", 3666);

    private static final String DEPLOYMENT_NAME = System.getProperty("faults.deployment", "standalone");
    private static final long MIN_SECONDS = Long.getLong("faults.seconds", 20);
    private static final int RECORDS_PER_SECOND = Integer.getInteger("faults.rate", 1000);
    private static final long MIN_FAULT_COUNT = Long.getLong("faults.count", 6);
    private static final long MIN_RECORD_COUNT = Long.getLong("faults.records", 5000);
    private static final String[] GROUPS = {Role.GRACEFUL.label, Role.FAULTY.label};

    private final Map<String, Integer> countsByFault = new ConcurrentSkipListMap<>();
    private volatile boolean failed;
    private long startNanos;

    @Test
    void randomFaultsCauseNoLossReorderingOrUnexpectedRedelivery() throws IOException {
        try (Deployment deployment = Deployment.start(DEPLOYMENT_NAME)) {
            FaultRun.run(
                    "The " + DEPLOYMENT_NAME + " fault run with seed " + SEED,
                    faultRun -> runFaults(faultRun, deployment));
        }
    }

    private void runFaults(FaultRun faultRun, Deployment deployment) {
        var cluster = new ProcessCluster(faultRun, deployment, RECORDS_PER_SECOND, SEED);
        faultRun.awaitFullReplication(cluster.observer);
        startNanos = System.nanoTime();
        var seeds = new Random(SEED);
        CompletableFuture.allOf(
                        startInjecting(
                                faultRun, deployment.listFaults(new NodeFaults(cluster)), new Random(seeds.nextLong())),
                        startInjecting(
                                faultRun, new ApplicationFaults(cluster).listFaults(), new Random(seeds.nextLong())))
                .join();

        cluster.getProcesses(Role.PRODUCER).forEach(cluster::shutDown);
        faultRun.verify(cluster.observer, GROUPS);
        assertEquals(0, cluster.observer.requestNumber("losses"), "the number of loss notices");
        countsByFault.forEach((name, count) -> faultRun.log(String.format("%5d  %s", count, name)));
        faultRun.log(String.format(
                "%,d faults and %,d acknowledged records in %,d s. None was lost or reordered. Redelivered: %,d in the"
                        + " graceful group, and %,d in the faulty group, each after a fault of its consumer.",
                countFaults(),
                faultRun.check.ledger().acknowledged(),
                getElapsedTime().toSeconds(),
                faultRun.check.ledger().report(Role.GRACEFUL.label).duplicated(),
                faultRun.check.ledger().report(Role.FAULTY.label).duplicated()));
    }

    private CompletableFuture<Void> startInjecting(FaultRun faultRun, List<Fault> faults, Random random) {
        return CompletableFuture.runAsync(
                        () -> injectFaults(faultRun, faults, random), task -> new Thread(task).start())
                .whenComplete((_, failure) -> {
                    if (failure != null) {
                        failed = true;
                    }
                });
    }

    /** Injects every fault once, in random order, before it repeats any. */
    private void injectFaults(FaultRun faultRun, List<Fault> faults, Random random) {
        List<Fault> remainingFaults = new ArrayList<>();
        while (!failed && !hasReachedMinimums(faultRun)) {
            if (remainingFaults.isEmpty()) {
                remainingFaults.addAll(faults);
                Collections.shuffle(remainingFaults, random);
            }
            Fault fault = remainingFaults.remove(0);
            countsByFault.merge(fault.name(), 1, Integer::sum);
            faultRun.log(fault.name());
            fault.action().accept(new Random(random.nextLong()));
            faultRun.log("  ended: " + fault.name());
            // Failing immediately keeps the cause near the end of the logs.
            faultRun.assertInvariants();
        }
    }

    private boolean hasReachedMinimums(FaultRun faultRun) {
        return faultRun.check.ledger().acknowledged() >= MIN_RECORD_COUNT
                && countFaults() >= MIN_FAULT_COUNT
                && getElapsedTime().toSeconds() >= MIN_SECONDS;
    }

    private int countFaults() {
        return countsByFault.values().stream().mapToInt(Integer::intValue).sum();
    }

    private Duration getElapsedTime() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}
