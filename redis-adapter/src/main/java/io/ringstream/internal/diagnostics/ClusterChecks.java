package io.ringstream.internal.diagnostics;

import static io.ringstream.internal.diagnostics.FindingCollector.formatCount;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.ClusterStatus;
import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import io.ringstream.internal.concurrent.EventLoop;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Checks the replicas and the agents of an existing cluster. */
final class ClusterChecks {
    private static final long POLL_INTERVAL_MILLIS = 500;

    /** Agents disagree briefly whenever one joins or leaves, and the registration of one that has crashed lasts 4 s or more. */
    private static final long MIN_CONVERGENCE_TIMEOUT_MILLIS = 5000;

    private static final long CONVERGENCE_TIMEOUT_MILLIS_PER_AGENT = 500;
    private static final long MAX_CONVERGENCE_TIMEOUT_MILLIS = 30_000;

    private final FindingCollector findings;

    ClusterChecks(FindingCollector findings) {
        this.findings = findings;
    }

    /** Polls the cluster's status until all agents agree or the convergence timeout expires, and returns the last status. */
    static CompletableFuture<ClusterStatus> awaitConvergence(
            EventLoop loop, Supplier<CompletableFuture<ClusterStatus>> statusCollector) {
        return pollStatus(loop, statusCollector, loop.nowMillis());
    }

    /** {@code unreachablePartitions} and {@code dataLosses} have one message for each finding. */
    void checkReplicas(ClusterStatus status, List<String> unreachablePartitions, List<String> dataLosses) {
        for (String message : unreachablePartitions) {
            findings.addError(
                    Check.COPIES,
                    message,
                    "Restore a node that has a replica, or discard those records with 'ringstream nodes remove --force'.");
        }
        for (String message : dataLosses) {
            findings.addWarning(
                    Check.COPIES,
                    message,
                    "Publish those records again if you have them, then dismiss this notice with 'streams dismiss-losses'.");
        }
        if (status.underReplicated() > 0) {
            findings.addWarning(
                    Check.COPIES,
                    status.underReplicated() + " under-replicated, counting partitions and the cluster state",
                    "Keep an agent running, and stop no other node until 'ringstream status' shows none.");
        }
        findings.addIfAbsent(Check.COPIES, Level.OK, "every replica was verified");
    }

    void checkGossip(ClusterStatus status) {
        if (status.nodes().stream().allMatch(node -> node.state() == ClusterStatus.NodeState.DOWN)) {
            // Agents register on the nodes, so nothing is known about them.
            return;
        }
        int agentCount = status.agents().size();
        if (agentCount == 0) {
            findings.addWarning(
                    Check.GOSSIP,
                    "no agent is running, so there is no failover, repair or retention",
                    "Start an application or 'ringstream agent'.");
        }
        status.agents().forEach(agent -> checkAgent(agent, status));
        findings.addIfAbsent(
                Check.GOSSIP,
                Level.OK,
                agentCount == 1
                        ? "1 agent is running, with the current ring"
                        : agentCount + " agents reach each other and have the current ring");
    }

    private void checkAgent(ClusterStatus.Agent agent, ClusterStatus status) {
        String subject = "agent " + agent.id() + " at " + agent.address();
        if (hasMissingMembers(agent, status)) {
            findings.addWarning(
                    Check.GOSSIP,
                    subject + " reaches " + (agent.members() - 1) + " of "
                            + formatCount(status.agents().size() - 1, "other agent"),
                    "Let all agents open TCP connections to each other's gossip addresses: set a fixed port, and"
                            + " advertise an address that the others reach. Records are safe meanwhile.");
        }
        if (hasDifferentRing(agent, status)) {
            findings.addWarning(
                    Check.GOSSIP,
                    subject + " has ring " + agent.ringChecksum() + " of epoch " + agent.epoch()
                            + ", and the cluster has " + status.ringChecksum() + " of epoch " + status.epoch(),
                    "Check that it is not paused, reaches the nodes, and runs the same release.");
        }
    }

    private static CompletableFuture<ClusterStatus> pollStatus(
            EventLoop loop, Supplier<CompletableFuture<ClusterStatus>> statusCollector, long startMillis) {
        return statusCollector.get().thenCompose(status -> {
            long timeoutMillis = Math.clamp(
                    CONVERGENCE_TIMEOUT_MILLIS_PER_AGENT * status.agents().size(),
                    MIN_CONVERGENCE_TIMEOUT_MILLIS,
                    MAX_CONVERGENCE_TIMEOUT_MILLIS);
            boolean hasConverged = status.agents().stream()
                    .noneMatch(agent -> hasMissingMembers(agent, status) || hasDifferentRing(agent, status));
            return hasConverged || loop.nowMillis() - startMillis >= timeoutMillis
                    ? completedFuture(status)
                    : loop.sleep(POLL_INTERVAL_MILLIS).thenCompose(_ -> pollStatus(loop, statusCollector, startMillis));
        });
    }

    private static boolean hasMissingMembers(ClusterStatus.Agent agent, ClusterStatus status) {
        return agent.members() < status.agents().size();
    }

    private static boolean hasDifferentRing(ClusterStatus.Agent agent, ClusterStatus status) {
        return agent.epoch() != status.epoch() || !agent.ringChecksum().equals(status.ringChecksum());
    }
}
