package io.ringstream.internal.engine;

import io.ringstream.internal.consume.ConsumerTuning;
import io.ringstream.internal.produce.ProducerTuning;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The settings and executors of a {@link ProtocolEngine}.
 *
 * @param clusterName the name in the cluster's Redis keys
 * @param agentId the client's id in gossip and in leases
 * @param seedAddresses the addresses of the configured servers
 * @param clusterCreationRandom generates a new cluster's id and gossip key; null if the engine must not create a cluster
 * @param bufferBytes the size of the publish buffer
 * @param producerTuning the producer's thresholds, which only tests change
 * @param consumerTuning the consumer's thresholds, which only tests change
 * @param publishTimeout the time within which each publish has an outcome
 * @param callbackExecutor completes the futures of publishes, on a single thread
 * @param handlerExecutor runs the handlers of subscriptions that have no executor of their own
 */
public record EngineConfig(
        String clusterName,
        String agentId,
        List<String> seedAddresses,
        @Nullable RandomGenerator clusterCreationRandom,
        long bufferBytes,
        ProducerTuning producerTuning,
        ConsumerTuning consumerTuning,
        Duration publishTimeout,
        Executor callbackExecutor,
        Executor handlerExecutor) {}
