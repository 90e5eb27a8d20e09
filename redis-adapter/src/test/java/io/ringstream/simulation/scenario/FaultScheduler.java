package io.ringstream.simulation.scenario;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.EventScheduler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** Schedules random faults. Each run enables only a subset of them (swarm testing), so that no kind dominates. */
final class FaultScheduler implements SimulatedNode.NodeObserver {
    /** Most races occur during or shortly after these scripts. */
    private static final Set<Script> RACE_PRONE_SCRIPTS = Set.of(
            Script.INITIALIZE_NODE,
            Script.ACCEPT,
            Script.LEARN,
            Script.COPY_ENTRIES,
            Script.FILL_GAP,
            Script.DELETE_REPLICAS);

    private final SimulationRun simulation;
    private final EventScheduler scheduler;
    private final FaultLevel faultLevel;
    private final FaultInjector injector;
    private final List<Fault> enabledFaults = new ArrayList<>();
    private final long maxIntervalMillis;
    private boolean isStatusRequestInFlight;

    FaultScheduler(SimulationRun simulation) {
        this(simulation, List.of());
    }

    /** If {@code onlyFaults} is empty, the enabled faults are drawn from the seed. */
    FaultScheduler(SimulationRun simulation, List<Fault> onlyFaults) {
        this.simulation = simulation;
        this.scheduler = simulation.scheduler;
        this.faultLevel = simulation.config.faultLevel();
        this.injector = new FaultInjector(simulation);
        this.maxIntervalMillis = scheduler.drawElement(List.of(1000, 2000, 4000));
        List<Fault> allowedFaults = Arrays.stream(Fault.values())
                .filter(fault -> fault.kind.minLevel.compareTo(faultLevel) <= 0)
                .filter(fault ->
                        fault.deployment == Fault.Deployment.ANY || fault.deployment == simulation.getDeployment())
                .toList();
        for (int remaining = scheduler.drawInt(3, 12); remaining > 0; remaining--) {
            enabledFaults.add(scheduler.drawElement(allowedFaults));
        }
        if (simulation.config.hasDeletions()) {
            enabledFaults.addAll(List.of(Fault.DELETE_STREAM, Fault.DELETE_GROUP));
        }

        // Disposing of removed nodes has an effect only after all the nodes that some client knows have been removed.
        if (enabledFaults.contains(Fault.DISPOSE_REMOVED_NODES)) {
            enabledFaults.addAll(
                    simulation.getDeployment() == Fault.Deployment.STANDALONE
                            ? List.of(Fault.ADD_NODE, Fault.DRAIN_NODE, Fault.DRAIN_NODE)
                            : List.of(Fault.ADD_SHARD, Fault.REMOVE_SHARD));
        }
        if (simulation.getDeployment() == Fault.Deployment.REDIS_CLUSTER) {
            enableShardFaults(allowedFaults);
        }
        if (!onlyFaults.isEmpty()) {
            enabledFaults.clear();
            enabledFaults.addAll(onlyFaults);
        }
        simulation.setFaults(enabledFaults);
        simulation.network.setDelayProbability(scheduler.drawElement(List.of(0.0, 0.01, 0.05, 0.2)));
        simulation.network.setMaxDelayMillis(40);
        if (faultLevel != FaultLevel.SINGLE) {
            simulation.guarantees.recordLeaseDisruption();
            simulation.network.setMaxDelayMillis(scheduler.drawElement(
                    List.of(40, 400, simulation.network.getDelayProbability() > 0.1 ? 400 : 4000)));
            simulation.network.setResetProbability(scheduler.drawElement(List.of(0.0, 0.002, 0.02)));
        }
        simulation.addObserver(this);
        scheduleNextFault();
    }

    /** Half the faults are those of a Redis Cluster. Some runs have only slot moves, for which stricter checks apply. */
    private void enableShardFaults(List<Fault> allowedFaults) {
        if (faultLevel == FaultLevel.SINGLE && scheduler.drawBoolean(0.3)) {
            enabledFaults.clear();
            enabledFaults.addAll(SimulationRun.RESHARDING_FAULTS);
            return;
        }
        List<Fault> shardFaults = allowedFaults.stream()
                .filter(fault -> fault.deployment == Fault.Deployment.REDIS_CLUSTER)
                .toList();
        for (int remaining = enabledFaults.size(); remaining > 0; remaining--) {
            enabledFaults.add(scheduler.drawElement(shardFaults));
        }
    }

    @Override
    public void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {
        if (RACE_PRONE_SCRIPTS.contains(call.getScript()) && scheduler.drawBoolean(0.025)) {
            scheduler.scheduleMicros(scheduler.drawLogUniform(10, 20_000), this::injectRandomFault);
        }
    }

    void healAll() {
        scheduler.trace(() -> "HEAL");
        simulation.network.setDelayProbability(0);
        simulation.network.setResetProbability(0);
        injector.healAll();
    }

    private void scheduleNextFault() {
        scheduler.schedule(scheduler.drawLogUniform(50, maxIntervalMillis), () -> {
            if (simulation.isFaultPhase()) {
                injectRandomFault();
                scheduleNextFault();
            }
        });
    }

    private void injectRandomFault() {
        if (!simulation.isFaultPhase()) {
            return;
        }
        Fault fault = scheduler.drawElement(enabledFaults);

        if (faultLevel == FaultLevel.UNBOUNDED) {
            if (fault.losesData()) {
                simulation.guarantees.recordExcessiveDataLoss();
            }
            injector.injectFault(fault);
        } else if (fault.losesData() || (faultLevel == FaultLevel.SINGLE && fault.kind == Fault.Kind.NODE_OUTAGE)) {
            injectIfFullyReplicated(fault);
        } else {
            injector.injectFault(fault);
        }
    }

    /** Uses the real cluster status, so that a status that hides under-replication causes a detectable data loss. */
    private void injectIfFullyReplicated(Fault fault) {
        if (isStatusRequestInFlight || injector.hasPendingFault()) {
            return;
        }
        isStatusRequestInFlight = true;
        simulation.operator.getContext().loop().execute(() -> {
            var statusRequest = simulation.operator.getAdminServices().collectStatus();
            Futures.addCallbacks(
                    statusRequest,
                    status -> {
                        ClusterState state = simulation.consensusChecker.getLatestState();
                        if (simulation.isFaultPhase()
                                && status.underReplicated() == 0
                                && status.epoch() == state.epoch()
                                && !hasUnadmittedMove(state)) {
                            if (fault.kind == Fault.Kind.DATA_LOSS) {
                                waiveUnreplicatedData(state);
                            }
                            injector.injectFault(fault);
                        }
                    },
                    _ -> {});
            Futures.runOnCompletion(statusRequest, () -> isStatusRequestInFlight = false);
        });
    }

    /** A slot can move onto another node's server after the status has checked it. */
    private boolean hasUnadmittedMove(ClusterState state) {
        return state.isOnRedisCluster()
                && !state.nodes().stream().allMatch(simulation.consensusChecker::hasSameIncarnation);
    }

    private void waiveUnreplicatedData(ClusterState state) {
        if (state.nodes().stream().map(NodeState::getRunId).distinct().count() == 1) {
            simulation.guarantees.recordExcessiveDataLoss();
        }
        state.getPartitionsById().keySet().stream()
                .filter(id -> state.getEffectiveReplicationFactor(id) == 1)
                .forEach(id -> simulation.guarantees.waiveDurability(id.stream()));
    }
}
