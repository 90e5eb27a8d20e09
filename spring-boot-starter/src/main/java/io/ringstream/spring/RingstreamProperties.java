package io.ringstream.spring;

import io.ringstream.StreamOptions.Format;
import io.ringstream.membership.Preset;
import java.net.InetAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;

/**
 * The {@code ringstream.*} properties.
 *
 * @param enabled Whether to connect and to run listeners.
 * @param redis Redis servers, each as redis://[user:password@]host:port[/database], rediss:// for TLS, or host:port. One member stands for a Redis Cluster, and redis-sentinel://host:port[,host:port...]#name for a Sentinel group.
 * @param nodeList Redis address whose DNS name resolves to all nodes.
 * @param cluster Name of the cluster. Clusters with different names can share servers.
 * @param createCluster Whether to create the cluster if the servers do not belong to one yet.
 * @param username Redis username for addresses without credentials.
 * @param password Redis password for addresses without credentials.
 * @param publishTimeout Timeout of a publish, including the wait for buffer space.
 * @param bufferSize Maximum total size of the pending publishes of all streams.
 * @param maxRecordSize Maximum total size of a record's key, field names and field values.
 * @param preset Network profile that selects the timeouts of failure detection.
 * @param sentinel Settings for the Sentinels in redis-sentinel:// addresses.
 * @param ssl TLS settings.
 * @param gossip Settings of the gossip agent.
 * @param listener Defaults for all listeners.
 * @param metrics Metrics settings.
 * @param tracing Tracing settings.
 * @param streams Streams to create at startup, by name.
 */
@ConfigurationProperties("ringstream")
public record RingstreamProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue List<String> redis,
        @Nullable String nodeList,
        @DefaultValue("ringstream") String cluster,
        @DefaultValue("true") boolean createCluster,
        @Nullable String username,
        @Nullable String password,
        @DefaultValue("30s") Duration publishTimeout,
        @DefaultValue("32MB") DataSize bufferSize,
        @DefaultValue("1MB") DataSize maxRecordSize,
        @DefaultValue("lan") Preset preset,
        @DefaultValue Sentinel sentinel,
        @DefaultValue Ssl ssl,
        @DefaultValue Gossip gossip,
        @DefaultValue Listener listener,
        @DefaultValue Metrics metrics,
        @DefaultValue Tracing tracing,
        @DefaultValue Map<String, Stream> streams) {

    @Override
    public String toString() {
        return "RingstreamProperties[hidden]";
    }

    /**
     * Settings for the Sentinels. They never receive the credentials of the data nodes.
     *
     * @param username Username for the Sentinels.
     * @param password Password for the Sentinels.
     */
    public record Sentinel(
            @Nullable String username, @Nullable String password) {
        @Override
        public String toString() {
            return "Sentinel[hidden]";
        }
    }

    /**
     * TLS settings.
     *
     * @param bundle Name of the SSL bundle to use for every node.
     */
    public record Ssl(@Nullable String bundle) {}

    /**
     * Settings of the gossip agent.
     *
     * @param seeds Other agents, each as host:port. Agents also discover each other through the Redis nodes.
     * @param key Gossip key of the cluster. Required only if no Redis address is set.
     * @param address Local address to listen on. Defaults to the local address of the route to Redis.
     * @param port Port to listen on, or 0 for an ephemeral port.
     * @param advertise The host:port that other agents connect to, if it differs from the local address.
     */
    public record Gossip(
            @DefaultValue List<String> seeds,
            @Nullable String key,
            @Nullable InetAddress address,
            @DefaultValue("0") int port,
            @Nullable String advertise) {
        @Override
        public String toString() {
            return "Gossip[hidden]";
        }
    }

    /**
     * Defaults for all listeners.
     *
     * @param autoStartup Whether listeners start with the application.
     * @param concurrency Maximum number of calls in flight per listener. Defaults to 1, or to 64 for a listener that returns a CompletionStage.
     * @param maxBatchSize Maximum number of records in one call of a batch listener.
     * @param firstBackOff Delay before the first retry of a failed record. It doubles with each attempt.
     * @param longestBackOff Maximum delay between attempts.
     * @param deadLetterAfter Number of failed attempts after which a record moves to the group's dead-letter queue. By default, retries are unlimited.
     * @param closeTimeout Maximum time that shutdown waits for calls in flight.
     * @param startAt Start position of a consumer group that does not exist yet.
     */
    public record Listener(
            @DefaultValue("true") boolean autoStartup,
            @Nullable Integer concurrency,
            @DefaultValue("500") int maxBatchSize,
            @DefaultValue("100ms") Duration firstBackOff,
            @DefaultValue("30s") Duration longestBackOff,
            @Nullable Integer deadLetterAfter,
            @DefaultValue("30s") Duration closeTimeout,
            @DefaultValue("beginning") StartAt startAt) {}

    /** The start position of a new consumer group. */
    public enum StartAt {
        /** The oldest retained record. */
        BEGINNING,
        /** The first record that is published after the group is created. */
        END
    }

    /**
     * Metrics settings.
     *
     * @param enabled Whether to report to the application's MeterRegistry, if it has one.
     * @param interval Interval between updates of the gauges.
     */
    public record Metrics(
            @DefaultValue("true") boolean enabled,
            @DefaultValue("10s") Duration interval) {}

    /**
     * Tracing settings.
     *
     * @param enabled Whether to trace publishes and listeners, if the application has Micrometer Tracing.
     */
    public record Tracing(@DefaultValue("true") boolean enabled) {}

    /**
     * The definition of a stream. Only its retention can change after creation.
     *
     * @param partitions Number of partitions.
     * @param copies Replication factor: the number of nodes that store each record.
     * @param format Storage format of the records in Redis.
     * @param retention Retention policy. If it is not set, the stream's current policy is kept.
     */
    public record Stream(
            @DefaultValue("64") int partitions,
            @DefaultValue("2") int copies,
            @DefaultValue("packed") Format format,
            @Nullable Retention retention) {}

    /**
     * The retention policy of a stream. Zero means no limit.
     *
     * @param maxAge Age at which a record is deleted. A number without a unit means days.
     * @param maxRecords Maximum number of records in the stream.
     * @param maxSize Maximum size of one replica of the stream, over all partitions.
     * @param untilHandled Whether a record is deleted as soon as every group has handled it.
     * @param dropsUnhandled Whether the limits also delete records that a group has not handled yet.
     */
    public record Retention(
            @DefaultValue("0s") @DurationUnit(ChronoUnit.DAYS)
            Duration maxAge,

            @DefaultValue("0") long maxRecords,
            @DefaultValue("0B") DataSize maxSize,
            @DefaultValue("false") boolean untilHandled,
            @DefaultValue("false") boolean dropsUnhandled) {}
}
