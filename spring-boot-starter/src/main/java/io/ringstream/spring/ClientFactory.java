package io.ringstream.spring;

import static org.springframework.util.StringUtils.hasLength;
import static org.springframework.util.StringUtils.hasText;

import io.ringstream.Credentials;
import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundles;

/**
 * Creates the client from the properties. An empty property value, which deployment templates often produce, is treated
 * as unset.
 */
final class ClientFactory {
    private ClientFactory() {}

    static Ringstream connect(
            RingstreamProperties properties, Supplier<SslBundles> bundles, List<RingstreamCustomizer> customizers) {
        Ringstream.Builder builder = Ringstream.builder()
                // Spring splits a list at every comma, also between the Sentinels of one address and inside a password.
                // The URI parser needs the original text.
                .redis(String.join(",", properties.redis()))
                .cluster(properties.cluster())
                .createCluster(properties.createCluster())
                .preset(properties.preset())
                .publishTimeout(properties.publishTimeout())
                .bufferBytes(properties.bufferSize().toBytes())
                .maxRecordBytes((int) Math.min(properties.maxRecordSize().toBytes(), Integer.MAX_VALUE));
        String nodeList = properties.nodeList();
        if (nodeList != null && hasText(nodeList)) {
            builder.nodeList(nodeList);
        }
        String bundleName = properties.ssl().bundle();
        if (bundleName != null && hasText(bundleName)) {
            new SslBundleManagers(bundles.get(), bundleName).applyTo(builder);
        }
        configureCredentials(builder, properties);
        configureGossip(builder, properties.gossip());
        customizers.forEach(customizer -> customizer.customize(builder));

        Ringstream client = builder.connect();
        try {
            properties.streams().forEach((name, stream) -> createStream(client, name, stream));
            return client;
        } catch (RuntimeException e) {
            client.close();
            throw e;
        }
    }

    private static void configureCredentials(Ringstream.Builder builder, RingstreamProperties properties) {
        createCredentials("ringstream", properties.username(), properties.password())
                .ifPresent(credentials -> builder.credentials(() -> credentials));
        RingstreamProperties.Sentinel sentinel = properties.sentinel();
        createCredentials("ringstream.sentinel", sentinel.username(), sentinel.password())
                .ifPresent(credentials -> builder.sentinelCredentials(() -> credentials));
    }

    private static Optional<Credentials> createCredentials(
            String prefix, @Nullable String username, @Nullable String password) {
        if (password != null && hasLength(password)) {
            return Optional.of(new Credentials(hasText(username) ? username : null, password));
        }
        if (hasText(username)) {
            throw new IllegalArgumentException(prefix + ".username is set, but " + prefix + ".password is not");
        }
        return Optional.empty();
    }

    private static void configureGossip(Ringstream.Builder builder, RingstreamProperties.Gossip gossip) {
        builder.gossipSeeds(gossip.seeds().toArray(String[]::new)).gossipPort(gossip.port());
        String key = gossip.key();
        if (key != null && hasText(key)) {
            builder.gossipKey(key);
        }
        if (gossip.address() != null) {
            builder.gossipBind(new InetSocketAddress(gossip.address(), gossip.port()));
        }
        String advertise = gossip.advertise();
        if (advertise != null && hasText(advertise)) {
            builder.gossipAdvertise(advertise.strip());
        }
    }

    private static void createStream(Ringstream client, String name, RingstreamProperties.Stream stream) {
        RecordStream recordStream =
                client.stream(name, new StreamOptions(stream.partitions(), stream.copies(), stream.format()));
        RingstreamProperties.Retention retention = stream.retention();
        if (retention != null) {
            recordStream.retain(new Retention(
                    retention.maxAge(),
                    retention.maxRecords(),
                    retention.maxSize().toBytes(),
                    retention.untilHandled(),
                    retention.dropsUnhandled()));
        }
    }
}
