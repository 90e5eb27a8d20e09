package io.ringstream.it.processes;

import static io.ringstream.it.processes.Fault.pickDurationMillis;
import static io.ringstream.it.processes.Fault.pickRandom;
import static io.ringstream.it.processes.Fault.sleepMillis;

import io.ringstream.it.processes.ProcessCluster.Role;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** The faults of nodes that all deployments share. They run one at a time. A fault ends when the cluster is fully replicated again. */
final class NodeFaults {
    private static final List<String> PARTITION_COMMANDS = List.of("cut", "cut-requests", "cut-replies");

    private final ProcessCluster cluster;

    NodeFaults(ProcessCluster cluster) {
        this.cluster = cluster;
    }

    ApplicationProcess getObserver() {
        return cluster.observer;
    }

    FaultRun getFaultRun() {
        return cluster.faultRun;
    }

    Fault createPauseFault() {
        return createNodeFault("node is paused", this::pauseNode);
    }

    Fault createFlushFault() {
        return createNodeFault("node is flushed", (node, random) -> node.call("FLUSHALL"));
    }

    List<Fault> listNetworkFaults() {
        return List.of(
                createNodeFault("node is partitioned from all applications", this::partitionFromAll),
                createNodeFault("node is partitioned from one application", this::partitionFromOne),
                createNodeFault("node's connections are reset", this::resetConnections));
    }

    Fault createFault(String name, Consumer<Random> action) {
        return new Fault(name, action.andThen(_ -> {
            cluster.deployment.awaitStable(this);
            cluster.faultRun.awaitFullReplication(cluster.observer);
        }));
    }

    Fault createNodeFault(String name, BiConsumer<RedisServer, Random> action) {
        return createFault(name, random -> {
            RedisServer node = pickRandom(cluster.deployment.getPrimaries(), random);
            cluster.faultRun.log("  " + name + ": " + node);
            action.accept(node, random);
        });
    }

    private void pauseNode(RedisServer node, Random random) {
        node.freeze();
        sleepMillis(pickDurationMillis(random));
        node.thaw();
    }

    private void partitionFromAll(RedisServer node, Random random) {
        cluster.runWithApplicationLock(() -> partitionNode(cluster.getAllProcesses(), node, random));
    }

    /** The other agents keep the node in the view, so the partitioned consumer's leases on that node expire. */
    private void partitionFromOne(RedisServer node, Random random) {
        cluster.runWithApplicationLock(() -> {
            ApplicationProcess target =
                    pickRandom(cluster.getProcesses(random.nextBoolean() ? Role.PRODUCER : Role.FAULTY), random);
            cluster.runConsumerFault(target, () -> partitionNode(List.of(target), node, random));
        });
    }

    private void partitionNode(List<ApplicationProcess> applications, RedisServer node, Random random) {
        String command = pickRandom(PARTITION_COMMANDS, random);
        long millis = pickDurationMillis(random);
        cluster.faultRun.log("  " + command + " " + node + " for " + millis + " ms from "
                + applications.stream().map(ApplicationProcess::name).toList());
        applications.forEach(application -> application.request(command + " " + node.address()));
        sleepMillis(millis);
        applications.forEach(application -> application.request("heal " + node.address()));
    }

    private void resetConnections(RedisServer node, Random random) {
        for (int remaining = 1 + random.nextInt(5); remaining > 0; remaining--) {
            node.call("CLIENT", "KILL", "TYPE", "normal");
            sleepMillis(random.nextInt(300));
        }
    }
}
