package io.ringstream.simulation.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.StreamOptions;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consume.GroupConsumer;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.record.ProducerRecord;
import java.util.Map;

/**
 * A stream and a group that are deleted while in use. No guarantee covers the records, but every publish must complete,
 * no exception may occur, and the stream's keys must be deleted.
 */
final class DeletionWorkload {
    static final String STREAM = "deletable";
    static final String GROUP = "deletable-group";

    private static final long RESUBSCRIBE_MILLIS = 500;

    private final SimulationRun simulation;
    private final Application application;
    private GroupConsumer consumer;

    DeletionWorkload(SimulationRun simulation, Application application) {
        this.simulation = simulation;
        this.application = application;
    }

    void start() {
        simulation.guarantees.waiveDurability(STREAM);
        application
                .engine
                .getProducerManager()
                .getStreamProducer(STREAM)
                .setCreationOptions(StreamOptions.defaults().withPartitions(2));
        subscribe();
        publishPeriodically();
        application.loop.schedulePeriodically(RESUBSCRIBE_MILLIS, this::unsubscribeIfDeleted);
    }

    private void subscribe() {
        if (application.isRunning() && !isPermanentlyDeleted()) {
            consumer = application
                    .engine
                    .getConsumerManager()
                    .subscribe(
                            SimulatedHandlers.createSubscriptionConfig(STREAM, GROUP),
                            new HandlerMode.PerRecord(_ -> {}));
            Futures.runOnCompletion(
                    consumer.getCloseFuture(), () -> application.loop.schedule(RESUBSCRIBE_MILLIS, this::subscribe));
        }
    }

    /** A subscription to a missing stream is a health problem, which would fail the convergence check. */
    private void unsubscribeIfDeleted() {
        if (consumer != null && isPermanentlyDeleted()) {
            consumer.close();
            consumer = null;
        }
    }

    private boolean isPermanentlyDeleted() {
        return !simulation.isFaultPhase()
                && !application
                        .engine
                        .getContext()
                        .stateStore()
                        .getState()
                        .streams()
                        .containsKey(STREAM);
    }

    private void publishPeriodically() {
        if (application.isRunning() && simulation.isFaultPhase()) {
            byte[] key = ("k" + simulation.scheduler.drawInt(1, 4)).getBytes(UTF_8);
            Futures.ignoreResult(application.sendRecord(STREAM, ProducerRecord.of(key, Map.of(), 0, key.length)));
            application.loop.schedule(simulation.scheduler.drawLogUniform(5, 1000), this::publishPeriodically);
        }
    }
}
