package io.ringstream.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.Location;
import io.ringstream.Retention;
import io.ringstream.StreamInfo;
import io.ringstream.internal.admin.StreamAdmin;
import io.ringstream.internal.maintenance.GarbageCollector;
import java.util.List;

/** The blocking administrative operations on one stream, which fail like {@link Client#callOnLoop}. Thread-safe. */
public final class StreamOperations {
    private final Client client;
    private final StreamAdmin streamAdmin;
    private final String streamName;

    /**
     * Creates the operations.
     *
     * @param client the client that runs them
     * @param streamName the stream's name
     */
    public StreamOperations(Client client, String streamName) {
        this.client = client;
        this.streamAdmin = client.getEngine().getAdminServices().getStreamAdmin();
        this.streamName = streamName;
    }

    /** {@return the stream's definition} */
    public StreamInfo describeStream() {
        return client.callOnLoop(() -> streamAdmin.describeStream(streamName));
    }

    /** {@return the number of stored records} */
    public long countRecords() {
        return client.callOnLoop(() -> streamAdmin.countRecords(streamName));
    }

    /**
     * Finds where new records with a key are stored.
     *
     * @param key the key
     * @return the partition and its nodes
     */
    public Location locateKey(String key) {
        return client.callOnLoop(() -> streamAdmin.locateKey(streamName, key.getBytes(UTF_8)));
    }

    /**
     * Replaces the retention policy.
     *
     * @param retention the new policy
     */
    public void setRetention(Retention retention) {
        client.callOnLoop(() -> streamAdmin.setRetention(streamName, retention));
    }

    /** {@return the stream's data loss notices} */
    public List<String> listLosses() {
        return client.callOnLoop(() -> streamAdmin.listLosses(streamName));
    }

    /**
     * Removes the stream's data loss notices.
     *
     * @return the removed notices
     */
    public List<String> dismissLosses() {
        return client.callOnLoop(() -> streamAdmin.dismissLosses(streamName));
    }

    /** Removes the stream from the cluster state, and then deletes its keys from the nodes. */
    public void deleteStream() {
        GarbageCollector garbageCollector =
                client.getEngine().getMaintenanceServices().getGarbageCollector();
        client.callOnLoop(() ->
                streamAdmin.deleteStream(streamName).thenCompose(_ -> garbageCollector.purgeDeletedStream(streamName)));
    }
}
