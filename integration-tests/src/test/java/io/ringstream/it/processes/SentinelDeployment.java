package io.ringstream.it.processes;

import static io.ringstream.it.processes.Fault.pickRandom;

import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import io.ringstream.testkit.SentinelGroup;
import java.util.List;

/** Three master names that three Sentinels monitor. */
final class SentinelDeployment extends ReplicatedDeployment {
    private final SentinelGroup sentinel = SentinelGroup.start(3);

    @Override
    public String getAddresses() {
        return String.join(",", sentinel.getUris());
    }

    @Override
    public void awaitStable(NodeFaults faults) {
        sentinel.awaitStable();
    }

    @Override
    public void close() {
        sentinel.close();
    }

    @Override
    List<ReplicationGroup> getGroups() {
        return sentinel.getMasters();
    }

    @Override
    void failOver(ReplicationGroup group) {
        sentinel.failOver(group);
    }

    @Override
    void restartServer(RedisServer server) {
        sentinel.restartServer(server);
    }

    @Override
    List<Fault> listTopologyFaults(NodeFaults faults) {
        return List.of(faults.createFault(
                "Sentinel is killed", random -> killServer(pickRandom(sentinel.getSentinels(), random), random)));
    }
}
