package io.ringstream.simulation.scenario;

/** An injectable fault. Its kind determines the lowest {@link FaultLevel} at which it occurs. */
public enum Fault {
    KILL_NODE(Kind.NODE_OUTAGE),
    PAUSE_NODE(Kind.NODE_OUTAGE),
    PARTITION_NODE(Kind.NODE_OUTAGE),
    REJECT_COMMANDS(Kind.NODE_OUTAGE),
    EXHAUST_MEMORY(Kind.NODE_OUTAGE),
    TRUNCATE_AOF(Kind.NODE_OUTAGE),
    RESTART_EMPTY(Kind.DATA_LOSS),
    RESTART_FROM_SNAPSHOT(Kind.DATA_LOSS),
    ROLL_BACK_IN_PROCESS(Kind.DATA_LOSS),
    TRUNCATE_HEADS(Kind.DATA_LOSS),
    FLUSH_NODE(Kind.DATA_LOSS),
    DESTROY_NODE(Kind.DATA_LOSS, Deployment.STANDALONE),
    ADD_NODE(Kind.OPERATION, Deployment.STANDALONE),
    DRAIN_NODE(Kind.OPERATION, Deployment.STANDALONE),
    REDEPLOY_AGENT(Kind.OPERATION),
    DISPOSE_REMOVED_NODES(Kind.OPERATION),
    DELETE_STREAM(Kind.OPERATION),
    DELETE_GROUP(Kind.OPERATION),
    RESET_GROUP(Kind.DISRUPTION),
    RESTART_ALL_NODES(Kind.DISRUPTION),
    ONE_WAY_PARTITION(Kind.DISRUPTION),
    STEP_CLOCK(Kind.DISRUPTION),
    CRASH_AGENT(Kind.DISRUPTION),
    PAUSE_AGENT(Kind.DISRUPTION),
    PARTITION_AGENT(Kind.DISRUPTION),
    SUSPEND_GOSSIP(Kind.DISRUPTION),
    RANDOMIZE_GOSSIP(Kind.DISRUPTION),
    RESTART_ALL_FROM_SNAPSHOTS(Kind.CLUSTER_DATA_LOSS),
    FLUSH_ALL_NODES(Kind.CLUSTER_DATA_LOSS),
    MOVE_SLOTS(Kind.OPERATION, Deployment.REDIS_CLUSTER),
    ADD_SHARD(Kind.OPERATION, Deployment.REDIS_CLUSTER),
    REMOVE_SHARD(Kind.OPERATION, Deployment.REDIS_CLUSTER),
    FAIL_OVER_MANUALLY(Kind.NODE_OUTAGE, Deployment.REDIS_CLUSTER),
    KILL_PRIMARY(Kind.DATA_LOSS, Deployment.REDIS_CLUSTER),
    REPLACE_RUNNING_PRIMARY(Kind.DATA_LOSS, Deployment.REDIS_CLUSTER),
    KILL_ALL_PRIMARIES(Kind.CLUSTER_DATA_LOSS, Deployment.REDIS_CLUSTER);

    /** The servers to which a fault applies. */
    enum Deployment {
        ANY,
        STANDALONE,
        REDIS_CLUSTER
    }

    enum Kind {
        /** Part of normal operation. */
        OPERATION(FaultLevel.SINGLE),
        /** One node stops serving temporarily, and keeps its data. */
        NODE_OUTAGE(FaultLevel.SINGLE),
        /** One node loses data. */
        DATA_LOSS(FaultLevel.SINGLE),
        /** Affects agents, clocks, gossip or several nodes, and loses no data. */
        DISRUPTION(FaultLevel.CONCURRENT),
        /** All nodes lose data at the same time. */
        CLUSTER_DATA_LOSS(FaultLevel.UNBOUNDED);

        final FaultLevel minLevel;

        Kind(FaultLevel minLevel) {
            this.minLevel = minLevel;
        }
    }

    final Kind kind;
    final Deployment deployment;

    Fault(Kind kind) {
        this(kind, Deployment.ANY);
    }

    Fault(Kind kind, Deployment deployment) {
        this.kind = kind;
        this.deployment = deployment;
    }

    boolean losesData() {
        return kind == Kind.DATA_LOSS || kind == Kind.CLUSTER_DATA_LOSS;
    }
}
