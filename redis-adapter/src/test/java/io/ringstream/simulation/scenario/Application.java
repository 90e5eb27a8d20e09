package io.ringstream.simulation.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.produce.StreamProducer;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.simulation.invariants.RecordChecker;
import io.ringstream.simulation.invariants.RecordChecker.RecordIdentity;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import io.ringstream.simulation.runtime.SimulatedTransport;
import io.ringstream.testkit.Ledger.Outcome;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One application instance: an agent that publishes and consumes until it crashes or closes. */
final class Application {
    private static final int KEY_COUNT = 8;
    private static final long RECONNECT_MILLIS = 300;
    /** The time after which gossip detects a stopped or paused agent. */
    private static final long FAILURE_DETECTION_MILLIS = 1200;

    private record PendingPublish(RecordChecker checker, long startMillis) {}

    final String id;
    final SimulatedLoop loop;
    /** Null until the client has connected, as is {@code gossip}. */
    ProtocolEngine engine;

    SimulatedGossip gossip;

    private final SimulationRun simulation;
    private final EventScheduler scheduler;
    private final SimulatedTransport transport;
    private final Map<RecordIdentity, PendingPublish> pendingPublishes = new LinkedHashMap<>();
    private long nextSequence;
    private long lastRunningMillis;
    private boolean closing;
    private boolean stopped;

    Application(SimulationRun simulation, String id) {
        this.simulation = simulation;
        this.scheduler = simulation.scheduler;
        this.id = id;
        this.loop = new SimulatedLoop(scheduler);
        this.transport = new SimulatedTransport(simulation.network, loop, id);
    }

    void start(Consumer<Application> onConnected) {
        loop.execute(() -> Futures.addCallbacks(
                simulation.connect(id, loop, transport),
                connectedEngine -> {
                    engine = connectedEngine;
                    gossip = new SimulatedGossip(simulation, this, engine);
                    engine.startAgent(gossip);
                    onConnected.accept(this);
                },
                failure -> {
                    simulation.checkConnectFailure(id, failure);

                    loop.schedule(RECONNECT_MILLIS, () -> start(onConnected));
                }));
    }

    boolean isRunning() {
        return engine != null && !closing && !stopped;
    }

    /** Returns the start time of the oldest pending publish, or {@code Long.MAX_VALUE} if there is none. */
    long getOldestPublishStartMillis() {
        return pendingPublishes.values().stream()
                .findFirst()
                .map(PendingPublish::startMillis)
                .orElse(Long.MAX_VALUE);
    }

    boolean isClosing() {
        return closing && !stopped;
    }

    boolean isVisibleToGossip() {
        if (loop.isRunning()) {
            lastRunningMillis = scheduler.nowMillis();
        }
        return engine != null
                && !(stopped && closing)
                && scheduler.nowMillis() - lastRunningMillis < FAILURE_DETECTION_MILLIS;
    }

    /** Publishes bursts of records until the fault phase ends. */
    void publishPeriodically() {
        if (!closing && simulation.isFaultPhase()) {
            RecordChecker checker = scheduler.drawElement(simulation.recordCheckers);
            for (long remaining = simulation.isIdlePeriod() ? 0 : scheduler.drawLogUniform(1, 6);
                    remaining > 0;
                    remaining--) {
                Futures.ignoreResult(
                        publish(checker, "k" + scheduler.drawInt(1, KEY_COUNT), simulation.drawPaddingBytes()));
            }
            loop.schedule(
                    scheduler.drawLogUniform(1, simulation.config.maxPublishIntervalMillis()),
                    this::publishPeriodically);
        }
    }

    CompletableFuture<RecordId> publish(RecordChecker checker, String key) {
        return publish(checker, key, 0);
    }

    private CompletableFuture<RecordId> publish(RecordChecker checker, String key, int paddingBytes) {
        var identity = new RecordIdentity(id, nextSequence++);
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("producer", id);
        fields.put("n", Long.toString(identity.sequence()));
        if (paddingBytes > 0) {
            fields.put("padding", "x".repeat(paddingBytes));
        }

        checker.onPublish(identity, key);
        pendingPublishes.put(identity, new PendingPublish(checker, scheduler.nowMillis()));
        CompletableFuture<RecordId> outcome = sendRecord(
                checker.getStream().name(),
                ProducerRecord.of(key.getBytes(UTF_8), fields, ProducerRecord.MAX_FIELDS, 1000 + paddingBytes));
        Futures.addCallbacks(
                outcome,
                recordId -> checker.onAcknowledged(identity, recordId),
                failure -> checker.onPublishFailure(
                        identity,
                        Outcome.valueOf(((PublishException) failure).outcome().name()),
                        failure.getMessage()));
        Futures.runOnCompletion(outcome, () -> pendingPublishes.remove(identity));
        return outcome;
    }

    /**
     * Publishes {@code record}. Checks that it completes by its deadline, excluding process pauses, and that a failure
     * names {@code stream}.
     */
    CompletableFuture<RecordId> sendRecord(String stream, ProducerRecord record) {
        long deadlineMillis =
                scheduler.nowMillis() + simulation.config.publishTimeout().toMillis() - loop.getTotalPauseMillis();
        CompletableFuture<RecordId> outcome =
                engine.getProducerManager().getStreamProducer(stream).publish(record, StreamProducer.Mode.ASYNC);
        Futures.addCallbacks(outcome, _ -> {}, failure -> {
            if (!failure.getMessage().startsWith("stream '" + stream + "'")) {
                scheduler.reportViolation("publish failure does not name its stream: " + failure.getMessage());
            }
        });
        Futures.runOnCompletion(outcome, () -> {
            if (scheduler.nowMillis() > deadlineMillis + loop.getTotalPauseMillis() + 1) {
                scheduler.reportViolation("a publish of " + id + " completed after its deadline");
            }
        });
        return outcome;
    }

    void crash() {
        stopped = true;
        loop.stop();
        pendingPublishes.forEach((identity, publish) ->
                publish.checker().onPublishFailure(identity, Outcome.UNKNOWN, "the process crashed"));
        pendingPublishes.clear();
    }

    void close() {
        closing = true;
        loop.execute(() -> Futures.runOnCompletion(engine.close(), () -> {
            if (!pendingPublishes.isEmpty()) {
                scheduler.reportViolation(id + " closed with pending publishes");
            }
            scheduler.trace(() -> id + " has closed");
            stopped = true;
            loop.stop();
        }));
    }
}
