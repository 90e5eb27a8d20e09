package io.ringstream.simulation.scenario;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consume.ConsumerTuning;
import io.ringstream.internal.engine.EngineConfig;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.produce.ProducerTuning;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.invariants.ApplicableGuarantees;
import io.ringstream.simulation.invariants.CommitChecker;
import io.ringstream.simulation.invariants.ConsensusChecker;
import io.ringstream.simulation.invariants.LogCapture;
import io.ringstream.simulation.invariants.RecordChecker;
import io.ringstream.simulation.node.ErrorReply;
import io.ringstream.simulation.node.Lua;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.node.SimulatedRedisCluster;
import io.ringstream.simulation.node.SimulatedServer;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import io.ringstream.simulation.runtime.SimulatedTransport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One run: creates a cluster, injects faults under load, heals them all, and asserts that the cluster converges. */
public final class SimulationRun {
    /** The result of a run. Equal seeds produce equal summaries. */
    public record Summary(
            long digest, long simulatedMillis, long acknowledgedCount, Map<String, Integer> faultCounts) {}

    static final String OPERATOR = "operator";

    /** With no other faults, no loss notice may be raised, and every client must connect at its first attempt. */
    static final List<Fault> RESHARDING_FAULTS = List.of(Fault.MOVE_SLOTS, Fault.ADD_SHARD, Fault.REDEPLOY_AGENT);

    /** One seed in this many runs on a Redis Cluster. It is odd, so that those seeds have every {@link FaultLevel}. */
    private static final int REDIS_CLUSTER_SEED_PERIOD = 3;

    /** Simulated batches are small, so low thresholds make some clients use staged appends for all or most of them. */
    private static final List<Integer> MIN_STAGED_BYTES = List.of(0, 0, 350, ProducerTuning.DEFAULT.minStagedBytes());

    private static final List<Integer> MAX_KEYS_PER_LONG_POLL =
            List.of(0, 1, ConsumerTuning.DEFAULT.maxKeysPerLongPoll());
    private static final List<Integer> MAX_LEASE_PROBES = List.of(2, ConsumerTuning.DEFAULT.maxLeaseProbesPerScan());
    private static final List<Integer> MAX_CALL_BYTES = List.of(0, 1000, ProducerTuning.DEFAULT.maxCallBytes());
    private static final List<Integer> MIN_LINGER_RATES = List.of(0, ProducerTuning.DEFAULT.minLingerBytesPerMilli());

    private static final double MIXED_SIZES_PROBABILITY = 0.2;
    private static final int MAX_PADDING_BYTES = 150_000;
    private static final List<Long> REPLY_LIMITS = List.of(20_000L, 200_000L, Long.MAX_VALUE);

    final EventScheduler scheduler;
    final SimulatedNetwork network;
    final RunConfig config;
    final RedisKeys keys = new RedisKeys("sim");
    final ApplicableGuarantees guarantees = new ApplicableGuarantees();
    final ConsensusChecker consensusChecker;
    final CommitChecker commitChecker;
    final List<RecordChecker> recordCheckers = new ArrayList<>();
    final Map<String, Integer> faultCounts = new TreeMap<>();

    /** A client without an agent, like the command line tool. It never crashes. */
    ProtocolEngine operator;

    private final Lua lua;
    private final List<Application> applications = new ArrayList<>();
    private final List<SimulatedNode.NodeObserver> observers = new ArrayList<>();
    private double largeRecordProbability;
    private Fault.Deployment deployment = Fault.Deployment.STANDALONE;
    private boolean hasOnlyReshardingFaults;

    /** False while all nodes may have lost the cluster state, because a new client would then be right to create a cluster. */
    private boolean isClusterStateSafe = true;

    private boolean isClusterCreated;
    private boolean isFaultPhase;

    /**
     * Creates a run whose configuration and faults follow from {@code seed}.
     *
     * @param seed determines every random draw
     * @param lua runs the scripts of all nodes
     * @param trace receives the trace lines, or null to disable tracing
     */
    public SimulationRun(long seed, Lua lua, Consumer<String> trace) {
        this(seed, lua, trace, scheduler -> RunConfig.draw(FaultLevel.of(seed), scheduler));
        if (seed % REDIS_CLUSTER_SEED_PERIOD == 0) {
            useRedisCluster();
        }
    }

    SimulationRun(long seed, Lua lua, Consumer<String> trace, Function<EventScheduler, RunConfig> configFactory) {
        this.lua = lua;
        this.scheduler = new EventScheduler(seed, trace);
        this.network = new SimulatedNetwork(scheduler);
        this.config = configFactory.apply(scheduler);
        this.consensusChecker = new ConsensusChecker(network, keys, guarantees);
        this.commitChecker = new CommitChecker(scheduler, keys, consensusChecker, guarantees);
    }

    /** Adds an {@code observer} of the script calls on all nodes, and returns this run. */
    public SimulationRun addObserver(SimulatedNode.NodeObserver observer) {
        observers.add(observer);
        return this;
    }

    /**
     * Executes the run with random faults.
     *
     * @return the summary of the run
     * @throws AssertionError at the first violation
     */
    public Summary run() {
        if (scheduler.drawBoolean(MIXED_SIZES_PROBABILITY)) {
            enableLargeRecords(scheduler.drawElement(List.of(0.05, 0.3)), scheduler.drawElement(REPLY_LIMITS));
        }
        return run(() -> {
            var faultScheduler = new FaultScheduler(this);
            if (config.faultLevel() == FaultLevel.SINGLE) {
                new AvailabilityChecker(this).checkPeriodically();
            }
            scheduler.runFor(config.faultPhaseMillis());
            faultScheduler.healAll();
        });
    }

    /**
     * Executes the run with {@code faultPhase}, which must advance the clock and heal all its faults before it returns.
     */
    Summary run(Runnable faultPhase) {
        try (var _ = new LogCapture(scheduler)) {
            scheduler.trace(config::toString);
            createCluster();
            isFaultPhase = true;
            applications.forEach(application -> application.loop.execute(() -> startWorkload(application)));
            faultPhase.run();
            isFaultPhase = false;
            isClusterStateSafe = guarantees.isConsensusDurable();
            new ConvergenceChecker(this).assertConvergence();
            recordCheckers.forEach(RecordChecker::verifyLedger);
        }
        return new Summary(
                scheduler.getDigest(),
                scheduler.nowMillis(),
                recordCheckers.stream()
                        .mapToLong(RecordChecker::getAcknowledgedCount)
                        .sum(),
                faultCounts);
    }

    /** Some runs publish for only one second in six, so that leases are idle for longer than their duration. */
    boolean isIdlePeriod() {
        return config.hasIdlePeriods() && scheduler.nowMillis() / 1000 % 6 != 0;
    }

    /** Pads each record with {@code probability}, and makes the nodes drop replies above {@code replyLimitBytes}. */
    void enableLargeRecords(double probability, long replyLimitBytes) {
        largeRecordProbability = probability;
        network.replyChecker.setReplyLimitBytes(replyLimitBytes);
        scheduler.trace(() -> "large records: " + probability + ", reply limit: " + replyLimitBytes);
    }

    /** Returns the number of padding bytes for the next record of the workload. */
    int drawPaddingBytes() {
        return scheduler.drawBoolean(largeRecordProbability)
                ? (int) scheduler.drawLogUniform(2000, MAX_PADDING_BYTES)
                : 0;
    }

    /** Makes the servers the shards of a Redis Cluster. Must be called before the run. */
    void useRedisCluster() {
        deployment = Fault.Deployment.REDIS_CLUSTER;
    }

    Fault.Deployment getDeployment() {
        return deployment;
    }

    /** Declares the {@code faults} that the fault phase may inject. */
    void setFaults(List<Fault> faults) {
        hasOnlyReshardingFaults = deployment == Fault.Deployment.REDIS_CLUSTER
                && config.faultLevel() == FaultLevel.SINGLE
                && RESHARDING_FAULTS.containsAll(faults);
        isClusterStateSafe = faults.stream().noneMatch(Fault::losesData);
    }

    boolean isFaultPhase() {
        return isFaultPhase;
    }

    /** Returns whether an active segment is being sealed or has a replica on a node that is not serving. */
    boolean hasOutage() {
        ClusterState state = consensusChecker.getLatestState();
        return state.getPartitionsById().values().stream()
                .map(Partition::activeSegment)
                .anyMatch(segment -> segment.sealing()
                        || segment.listNodeIds().stream().map(state::getNode).anyMatch(node -> !isServing(node)));
    }

    boolean isServing(NodeState node) {
        return network.getNode(node.address()).isServing()
                && network.isReachable(OPERATOR, network.getNode(node.address()).server)
                && consensusChecker.hasSameIncarnation(node);
    }

    List<Application> getApplications() {
        return applications;
    }

    List<Application> listRunningApplications() {
        return applications.stream().filter(Application::isRunning).toList();
    }

    /** Adds a standalone server, and returns its node. */
    SimulatedNode addNode() {
        SimulatedNode node = createNode(addServer(), SimulatedNode.NO_SLOT);
        network.addNode(node);
        return node;
    }

    SimulatedServer addServer() {
        var server = new SimulatedServer("n" + (network.listServers().size() + 1) + ":1", scheduler::nowMicros);
        server.setClockSkewMillis(scheduler.drawBoolean(0.5) ? 0 : scheduler.drawInt(-20_000, 20_000));
        network.addServer(server);
        return server;
    }

    private SimulatedNode createNode(SimulatedServer server, int slot) {
        var node = new SimulatedNode(server, slot, lua);
        node.setObserver(new InvariantObserver());
        return node;
    }

    Application addApplication(Consumer<Application> onConnected) {
        var application = new Application(this, "a" + (applications.size() + 1));
        applications.add(application);
        application.start(onConnected);
        return application;
    }

    void startWorkload(Application application) {
        for (RecordChecker checker : recordCheckers) {
            SimulatedHandlers.GROUPS.stream()
                    .filter(group -> scheduler.drawBoolean(0.7))
                    .forEach(group -> SimulatedHandlers.subscribe(this, application, checker, group));
        }
        application.publishPeriodically();
        if (config.hasDeletions()) {
            new DeletionWorkload(this, application).start();
        }
    }

    /**
     * Connects a client. Its seed list has every standalone node that ever existed, as an outdated configuration would, or one member of
     * the Redis Cluster. There it has to search for the nodes, so it is allowed to create a cluster, and must find the existing one.
     */
    CompletableFuture<ProtocolEngine> connect(String id, EventLoop loop, RedisTransport transport) {
        boolean isOnRedisCluster = deployment == Fault.Deployment.REDIS_CLUSTER;
        List<SimulatedNode> seeds =
                isOnRedisCluster ? List.of(scheduler.drawElement(network.listNodes())) : network.listNodes();
        var engineConfig = new EngineConfig(
                keys.clusterName(),
                id,
                seeds.stream().map(node -> node.address).toList(),
                !isClusterCreated || (isOnRedisCluster && isClusterStateSafe) ? loop.getRandom() : null,
                32 << 20,
                new ProducerTuning(
                        scheduler.drawElement(MIN_STAGED_BYTES),
                        scheduler.drawElement(MAX_CALL_BYTES),
                        scheduler.drawElement(MIN_LINGER_RATES)),
                new ConsumerTuning(
                        scheduler.drawElement(MAX_KEYS_PER_LONG_POLL), scheduler.drawElement(MAX_LEASE_PROBES)),
                config.publishTimeout(),
                loop,
                loop);
        return ProtocolEngine.connect(loop, transport, engineConfig).thenApply(engine -> {
            consensusChecker.observeState(id, engine.getContext().stateStore().getState());
            engine.getContext().stateStore().addListener((before, after) -> consensusChecker.observeState(id, after));
            return engine;
        });
    }

    /**
     * The initial applications race to create the cluster. Above the level SINGLE, they do so with network faults and
     * pauses.
     */
    private void createCluster() {
        if (deployment == Fault.Deployment.REDIS_CLUSTER) {
            List<SimulatedServer> primaries =
                    Stream.generate(this::addServer).limit(config.nodeCount()).toList();
            network.setRedisCluster(new SimulatedRedisCluster(scheduler, primaries, this::createNode));
        } else {
            for (int i = 0; i < config.nodeCount(); i++) {
                addNode();
            }
        }
        if (config.faultLevel() != FaultLevel.SINGLE) {
            network.setDelayProbability(0.2);
            network.setMaxDelayMillis(100);
            network.setResetProbability(0.03);
        }
        for (int i = 0; i < config.applicationCount(); i++) {
            Application application = addApplication(_ -> {});
            if (config.faultLevel() != FaultLevel.SINGLE && scheduler.drawBoolean(0.1)) {
                scheduler.scheduleMicros(scheduler.drawLogUniform(1000, 100_000), () -> application.loop.pause(3500));
            }
        }
        // Cluster creation needs every node in every step, so it is required to finish only after connection resets
        // stop.
        scheduler.runUntil(() -> listRunningApplications().size() == config.applicationCount(), 15_000);
        boolean hadResets = network.getResetProbability() > 0;
        network.setResetProbability(0);
        if (!scheduler.runUntil(() -> listRunningApplications().size() == config.applicationCount(), 5000)) {
            throw new AssertionError("no progress: the cluster was not created");
        }
        isClusterCreated = true;
        if (hadResets) {
            // A delayed request from a client that lost the race could initialize a node that is flushed within this
            // timeout.
            scheduler.runFor(BootstrapClient.BOOTSTRAP_TIMEOUT_MILLIS);
        }
        network.setDelayProbability(0);
        var loop = new SimulatedLoop(scheduler);
        operator = runOnLoop(loop, () -> connect(OPERATOR, loop, new SimulatedTransport(network, loop, OPERATOR)));
        operator.startObserver();
        for (RunConfig.StreamConfig streamConfig : config.streams()) {
            String name = "s" + (recordCheckers.size() + 1);
            runOnLoop(
                    loop,
                    () -> operator.getAdminServices().getStreamAdmin().createStream(name, streamConfig.options()));
            SimulatedHandlers.GROUPS.forEach(group -> runOnLoop(
                    loop, () -> operator.getAdminServices().getGroupAdmin().createGroup(name, group, Start.BEGINNING)));
            runOnLoop(
                    loop,
                    () -> operator.getAdminServices().getStreamAdmin().setRetention(name, streamConfig.retention()));
            recordCheckers.add(new RecordChecker(
                    scheduler,
                    consensusChecker,
                    guarantees,
                    consensusChecker.getLatestState().requireStream(name)));
        }
        consensusChecker.addStateListener(
                () -> recordCheckers.forEach(checker -> checker.onStateChange(consensusChecker.getLatestState())));
        consensusChecker.addStateListener(this::checkLossNotices);
        long version = consensusChecker.getLatestState().version();
        scheduler.runUntil(
                () -> applications.stream()
                        .allMatch(agent -> agent.engine
                                        .getContext()
                                        .stateStore()
                                        .getState()
                                        .version()
                                >= version),
                10_000);
    }

    private void checkLossNotices() {
        if (hasOnlyReshardingFaults
                && consensusChecker.getLatestState().getPartitionsById().values().stream()
                        .anyMatch(partition -> partition.dataLoss() != null)) {
            scheduler.reportViolation("a slot move has raised a loss notice");
        }
    }

    /** Runs {@code request} on the operator's loop, and advances the clock until it completes. */
    <T> T runAsOperator(Supplier<CompletableFuture<T>> request) {
        return runOnLoop(operator.getContext().loop(), request);
    }

    /** Connects a client without an agent, and then stops it. */
    void connectTemporaryClient() {
        var loop = new SimulatedLoop(scheduler);
        CompletableFuture<ProtocolEngine> engine =
                connect(OPERATOR, loop, new SimulatedTransport(network, loop, OPERATOR));
        Futures.addCallbacks(engine, _ -> {}, failure -> checkConnectFailure(OPERATOR, failure));
        Futures.runOnCompletion(engine, loop::stop);
    }

    void checkConnectFailure(String clientId, RingstreamException failure) {
        scheduler.trace(() -> clientId + " cannot connect: " + failure.getMessage());
        if (failure.reason() == Reason.CONFLICT) {
            scheduler.reportViolation("conflicting clusters: " + failure.getMessage());
        } else if (hasOnlyReshardingFaults) {
            scheduler.reportViolation("a slot move has failed the start of a client: " + failure.getMessage());
        }
    }

    /** Force-removes {@code node} from a new client, which has only the state that it reads from the nodes. */
    CompletableFuture<?> forceRemoveNode(SimulatedNode node) {
        var loop = new SimulatedLoop(scheduler);
        CompletableFuture<?> removal = connect(OPERATOR, loop, new SimulatedTransport(network, loop, OPERATOR))
                .thenCompose(
                        engine -> engine.getAdminServices().getNodeAdmin().forceRemoveNodes(List.of(node.address)));
        Futures.runOnCompletion(removal, loop::stop);
        return removal;
    }

    private <T> T runOnLoop(EventLoop loop, Supplier<CompletableFuture<T>> request) {
        var result = new CompletableFuture<T>();
        loop.execute(() ->
                Futures.addCallbacks(Futures.invokeSafely(request), result::complete, result::completeExceptionally));
        if (!scheduler.runUntil(result::isDone, 60_000)) {
            throw new AssertionError("no progress: an operator request did not complete");
        }
        return result.join();
    }

    private final class InvariantObserver implements SimulatedNode.NodeObserver {
        @Override
        public void onWrite(SimulatedNode node, List<String> command) {
            if (command.get(0).equals("XADD")
                    && command.stream().anyMatch(argument -> argument.contains("ringstream.attempts"))) {
                recordCheckers.forEach(checker ->
                        checker.onDeadLetterWrite(SimulatedHandlers.DEAD_LETTER_GROUP, String.join(" ", command)));
            } else if (command.get(0).equals("HSET")) {
                int chosenIndex = command.get(1).equals(keys.getStateKey()) ? command.indexOf("chosen") : -1;
                if (chosenIndex > 0) {
                    consensusChecker.observeState(
                            node.address,
                            StateCodec.decode(command.get(chosenIndex + 1).getBytes(ISO_8859_1)));
                } else {
                    commitChecker.onHashWrite(node, command.get(1), command.get(2), command.get(3));
                }
            }
        }

        @Override
        public void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {
            if (reply instanceof ErrorReply error && error.getMessage().startsWith("ERR")) {
                scheduler.reportViolation("a script failed: " + call.getScript() + ": " + error.getMessage());
            }
            observers.forEach(observer -> observer.onScriptReply(node, call, reply));
        }
    }
}
