package io.ringstream.internal.client;

import io.ringstream.internal.produce.ProducerManager;
import io.ringstream.internal.transport.lettuce.ConnectionConfig;
import io.ringstream.membership.Preset;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a client, which the builder's methods document.
 *
 * @param clusterName the name in the cluster's Redis keys and gossip messages
 * @param redis the servers, credentials and TLS settings; read only while the client connects
 * @param gossip the addresses and the key for gossip
 * @param preset the network profile
 * @param addressMapper maps a resolved address to the address to connect to
 * @param publishTimeout the time within which each publish has an outcome
 * @param bufferBytes the size of the publish buffer
 * @param maxRecordBytes the maximum size of a published record
 * @param createCluster whether an agent may create a cluster on servers that belong to none
 * @param observer whether the client is an observer instead of an agent
 * @param handlerExecutor the application's executor for handlers, or null for virtual threads
 * @param telemetry the metrics and tracing
 */
public record ClientConfig(
        String clusterName,
        RedisConfig redis,
        GossipConfig gossip,
        Preset preset,
        UnaryOperator<InetSocketAddress> addressMapper,
        Duration publishTimeout,
        long bufferBytes,
        int maxRecordBytes,
        boolean createCluster,
        boolean observer,
        @Nullable Executor handlerExecutor,
        TelemetryConfig telemetry) {

    /** The upper limit of {@code publishTimeout}. */
    public static final Duration MAX_PUBLISH_TIMEOUT = ProducerManager.MAX_TIMEOUT;

    ConnectionConfig createConnectionConfig() {
        int idleTimeoutMillis = switch (preset) {
            case LAN -> 2000;
            case WAN -> 10_000;
        };
        return redis.createConnectionConfig(addressMapper, idleTimeoutMillis);
    }

    void requireAddress() {
        if (redis.getSeedAddresses().isEmpty()
                && redis.getNodeLists().isEmpty()
                && gossip.seeds().isEmpty()) {
            throw new IllegalArgumentException("no Redis address and no gossip seed is given");
        }
    }

    void requireBufferFitsRecord() {
        if (bufferBytes < maxRecordBytes) {
            throw new IllegalArgumentException(
                    "a buffer of " + bufferBytes + " bytes cannot hold a record of " + maxRecordBytes);
        }
    }
}
