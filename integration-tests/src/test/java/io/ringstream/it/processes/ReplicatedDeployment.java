package io.ringstream.it.processes;

import static io.ringstream.it.processes.Fault.pickDurationMillis;
import static io.ringstream.it.processes.Fault.pickRandom;
import static io.ringstream.it.processes.Fault.sleepMillis;

import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;

/** A deployment in which each node is a primary with one Redis replica, which Redis promotes when the primary fails. */
abstract sealed class ReplicatedDeployment implements Deployment permits RedisClusterDeployment, SentinelDeployment {
    abstract List<ReplicationGroup> getGroups();

    abstract void failOver(ReplicationGroup group);

    abstract void restartServer(RedisServer server);

    /** Returns the faults that only this kind of deployment has. */
    abstract List<Fault> listTopologyFaults(NodeFaults faults);

    @Override
    public final List<RedisServer> getPrimaries() {
        return getGroups().stream().map(ReplicationGroup::getPrimary).toList();
    }

    @Override
    public final List<Fault> listFaults(NodeFaults faults) {
        List<Fault> round = new ArrayList<>(List.of(
                createGroupFault(faults, "primary is killed while its replica lags", this::killPrimaryAfterLag),
                createGroupFault(
                        faults,
                        "primary is killed and restarts",
                        (group, random) -> killServer(group.getPrimary(), random)),
                createGroupFault(
                        faults,
                        "replica is killed",
                        (group, random) -> killServer(group.getReplicas().getFirst(), random)),
                createGroupFault(faults, "manual failover", (group, _) -> failOver(group)),
                faults.createPauseFault(),
                faults.createFlushFault()));
        round.addAll(faults.listNetworkFaults());
        round.addAll(listTopologyFaults(faults));
        return round;
    }

    /** The server restarts empty, possibly before Redis has detected its failure. */
    final void killServer(RedisServer server, Random random) {
        server.kill();
        sleepMillis(pickDurationMillis(random));
        restartServer(server);
    }

    private Fault createGroupFault(NodeFaults faults, String name, BiConsumer<ReplicationGroup, Random> action) {
        return faults.createFault(name, random -> {
            ReplicationGroup group = pickRandom(getGroups(), random);
            faults.getFaultRun().log("  " + name + ": " + group + " with the primary " + group.getPrimary());
            action.accept(group, random);
        });
    }

    private void killPrimaryAfterLag(ReplicationGroup group, Random random) {
        RedisServer primary = group.getPrimary();
        group.pauseReplication();
        sleepMillis(pickDurationMillis(random));
        primary.kill();
        group.awaitPromotion();
        group.resumeReplication();
        restartServer(primary);
    }
}
