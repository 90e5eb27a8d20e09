package io.ringstream.internal.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.KeyTag;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Enables and reads a node's notification stream, in which appends list the tail replicas that they have extended. */
public final class NotificationRpc {
    private static final int MAX_NOTIFICATIONS = 256;
    private static final int MAX_REPLY_BYTES = 4 << 20;

    /**
     * One entry of the notification stream.
     *
     * @param id the entry's id; consecutive notifications have consecutive offsets
     * @param replicaKeys the keys of the replicas that may have new entries
     */
    public record Notification(Position id, List<String> replicaKeys) {}

    private final NodeClient nodeClient;
    private final String streamKey;

    /** @param nodeClient sends the calls */
    public NotificationRpc(NodeClient nodeClient) {
        this.nodeClient = nodeClient;
        this.streamKey = nodeClient.getKeys().getNotificationStreamKey();
    }

    /**
     * Runs enable_notifications.lua. A reader must repeat this periodically, or the stream is deleted.
     *
     * @param node the node that is to write notifications
     * @return the id of the last notification
     */
    public CompletableFuture<Position> enableNotifications(NodeState node) {
        ScriptCall call = new ScriptCall(Script.ENABLE_NOTIFICATIONS)
                .addKey(streamKey)
                .addKey(nodeClient.getKeys().getNotificationsEnabledKey());
        return nodeClient.runScript(node, call).thenApply(reply -> Position.parse(reply.readString()));
    }

    /**
     * Waits for notifications. A failure is not recorded in the node's health.
     *
     * @param node the node to read
     * @param after the id of the last notification that the caller has seen
     * @param blockMillis the longest time to wait
     * @return the later notifications, oldest first; empty after the timeout
     */
    public CompletableFuture<List<Notification>> awaitNotifications(NodeState node, Position after, long blockMillis) {
        return nodeClient
                .getTransport()
                .readStreams(
                        node.address(),
                        RedisTransport.ANY_RUN_ID,
                        Map.of(streamKey, after),
                        MAX_NOTIFICATIONS,
                        MAX_REPLY_BYTES,
                        blockMillis)
                .thenApply(pages -> pages.getOrDefault(streamKey, EntryPage.EMPTY).entries().stream()
                        .map(NotificationRpc::decodeNotification)
                        .toList());
    }

    /** The entry's field names are the keys, and its values are empty. */
    private static Notification decodeNotification(StreamEntry entry) {
        List<byte[]> fieldsAndValues = entry.fieldsAndValues();
        List<String> replicaKeys = new ArrayList<>(fieldsAndValues.size() / 2);
        for (int index = 0; index < fieldsAndValues.size(); index += 2) {
            replicaKeys.add(KeyTag.removeFrom(new String(fieldsAndValues.get(index), UTF_8)));
        }
        return new Notification(entry.id(), replicaKeys);
    }
}
