package io.ringstream.it.processes;

import io.ringstream.testkit.RedisServer;
import java.util.List;

/** The servers of a fault run, and their faults. */
sealed interface Deployment extends AutoCloseable permits StandaloneDeployment, ReplicatedDeployment {
    static Deployment start(String name) {
        return switch (name) {
            case "standalone" -> new StandaloneDeployment();
            case "cluster" -> new RedisClusterDeployment();
            case "sentinel" -> new SentinelDeployment();
            default ->
                throw new IllegalArgumentException(
                        "faults.deployment must be standalone, cluster or sentinel, but is " + name);
        };
    }

    /** Returns the comma-separated addresses for a new application. Any thread may call this. */
    String getAddresses();

    /** Returns the servers that are currently behind the nodes. */
    List<RedisServer> getPrimaries();

    /** Returns the faults of one round, in which a fault that is listed several times is repeated. */
    List<Fault> listFaults(NodeFaults faults);

    /** Waits until the servers have recovered from a fault, and the nodes correspond to them. */
    void awaitStable(NodeFaults faults);

    @Override
    void close();
}
