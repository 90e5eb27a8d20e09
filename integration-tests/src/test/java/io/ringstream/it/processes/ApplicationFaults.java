package io.ringstream.it.processes;

import static io.ringstream.it.processes.Fault.pickDurationMillis;
import static io.ringstream.it.processes.Fault.pickRandom;
import static io.ringstream.it.processes.Fault.sleepMillis;

import io.ringstream.it.processes.ProcessCluster.Role;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** Faults of application processes, which are independent of node faults. A terminated process is replaced. */
final class ApplicationFaults {
    private final ProcessCluster cluster;

    ApplicationFaults(ProcessCluster cluster) {
        this.cluster = cluster;
    }

    List<Fault> listFaults() {
        return List.of(
                createFault(
                        "graceful consumer shuts down",
                        random -> replaceProcess(Role.GRACEFUL, random, cluster::shutDown)),
                createFault(
                        "faulty consumer shuts down", random -> replaceProcess(Role.FAULTY, random, cluster::shutDown)),
                createFault("faulty consumer is killed", random -> replaceProcess(Role.FAULTY, random, cluster::kill)),
                createFault("faulty consumer is paused", random -> pauseProcess(Role.FAULTY, random)),
                createFault("producer shuts down", random -> replaceProcess(Role.PRODUCER, random, cluster::shutDown)),
                createFault("producer is killed", random -> replaceProcess(Role.PRODUCER, random, cluster::kill)),
                createFault("producer is paused", random -> pauseProcess(Role.PRODUCER, random)),
                createFault("gossip is partitioned", this::partitionGossip));
    }

    private Fault createFault(String name, Consumer<Random> action) {
        return new Fault(name, random -> {
            cluster.runWithApplicationLock(() -> action.accept(random));
            sleepMillis(pickDurationMillis(random));
        });
    }

    private void replaceProcess(Role role, Random random, Consumer<ApplicationProcess> termination) {
        ApplicationProcess target = pickRandom(cluster.getProcesses(role), random);
        cluster.faultRun.log("  terminating: " + target.name());
        termination.accept(target);
        cluster.start(role);
    }

    private void pauseProcess(Role role, Random random) {
        ApplicationProcess target = pickRandom(cluster.getProcesses(role), random);
        long millis = pickDurationMillis(random);
        cluster.faultRun.log("  pausing for " + millis + " ms: " + target.name());
        cluster.runConsumerFault(target, () -> target.process().pause(Duration.ofMillis(millis)));
    }

    /** A gossip partition affects only latency, so it permits no redelivery. */
    private void partitionGossip(Random random) {
        List<ApplicationProcess> processes = cluster.getAllProcesses();
        List<ApplicationProcess> side =
                processes.stream().filter(_ -> random.nextBoolean()).toList();
        long millis = 2 * pickDurationMillis(random);
        cluster.faultRun.log("  partitioning for " + millis + " ms: "
                + side.stream().map(ApplicationProcess::name).toList());
        sendAcrossPartition("cut", processes, side);
        sleepMillis(millis);
        sendAcrossPartition("heal", processes, side);
    }

    private static void sendAcrossPartition(
            String command, List<ApplicationProcess> processes, List<ApplicationProcess> side) {
        for (ApplicationProcess from : processes) {
            processes.stream()
                    .filter(to -> side.contains(from) != side.contains(to))
                    .forEach(to -> from.request(command + " " + to.gossipAddress()));
        }
    }
}
