package io.ringstream;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.transport.RedisUri;
import org.jspecify.annotations.Nullable;

/**
 * A plain Redis stream outside the cluster: the source of an import or the target of an export.
 *
 * @param uri the address of a server, a Redis Cluster member or a Sentinel group, as for {@link Ringstream.Builder#redis},
 *     with its own credentials
 * @param name the Redis key of the stream
 * @param keyField the name of the entry field that contains the record key
 * @param sentinelCredentials the credentials for the Sentinels in {@code uri}, or null for none
 * @see RecordStream#importFrom(RedisStream)
 * @see RecordStream#exportTo(RedisStream)
 */
public record RedisStream(
        String uri, String name, String keyField, @Nullable Credentials sentinelCredentials) {
    /**
     * Creates a reference to a stream, without connecting to its server.
     *
     * @param uri the server's address
     * @param name the Redis key of the stream
     * @param keyField the name of the entry field that contains the record key
     * @param sentinelCredentials the credentials for the Sentinels in {@code uri}, or null for none
     * @throws IllegalArgumentException if {@code uri} is not a Redis address
     * @throws RingstreamException with {@code INVALID_RECORD} if {@code name} or {@code keyField} has an unpaired
     *     surrogate
     */
    public RedisStream {
        RedisUri.parse(uri);
        ProducerRecord.encodeUtf8(requireNonNull(name, "name"));
        ProducerRecord.encodeUtf8(requireNonNull(keyField, "keyField"));
    }

    /**
     * Creates a reference without credentials for Sentinels. It throws the same exceptions as the canonical constructor.
     *
     * @param uri the server's address
     * @param name the Redis key of the stream
     * @param keyField the name of the entry field that contains the record key
     */
    public RedisStream(String uri, String name, String keyField) {
        this(uri, name, keyField, null);
    }

    /** {@return the stream's name and its server's address, without the credentials} */
    @Override
    public String toString() {
        return "'" + name + "' on " + RedisUri.parse(uri).address();
    }
}
