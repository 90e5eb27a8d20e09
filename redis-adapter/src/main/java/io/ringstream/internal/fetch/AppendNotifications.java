package io.ringstream.internal.fetch;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.NotificationRpc;
import io.ringstream.internal.rpc.NotificationRpc.Notification;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Learns from one node's notification stream which replicas have new entries. A notification is only a hint, because the
 * stream can be trimmed or deleted before it is read. Therefore all keys count as changed after a gap in the stream, and at
 * each renewal of the subscription.
 */
final class AppendNotifications {
    private static final long RENEWAL_INTERVAL_MILLIS = 5000;

    /** The replicas that may have new entries since the previous result. */
    sealed interface ChangedKeys {}

    record All() implements ChangedKeys {}

    record Listed(List<String> keys) implements ChangedKeys {}

    private final EventLoop loop;
    private final NotificationRpc rpc;

    /** Null while not subscribed. */
    private @Nullable Position lastNotificationId;

    private long nextRenewalMillis;

    AppendNotifications(EventLoop loop, NotificationRpc rpc) {
        this.loop = loop;
        this.rpc = rpc;
    }

    /** True from the first result of {@link #awaitChanges} until {@link #unsubscribe}. */
    boolean isSubscribed() {
        return lastNotificationId != null;
    }

    void unsubscribe() {
        lastNotificationId = null;
    }

    /** Subscribes or renews the subscription if necessary, and otherwise waits up to {@code blockMillis} for notifications. */
    CompletableFuture<ChangedKeys> awaitChanges(NodeState node, long blockMillis) {
        Position after = lastNotificationId;
        if (after == null || loop.nowMillis() >= nextRenewalMillis) {
            return rpc.enableNotifications(node).thenApply(this::onSubscribed);
        }
        return rpc.awaitNotifications(node, after, blockMillis)
                .thenApply(notifications -> onNotifications(after, notifications));
    }

    private ChangedKeys onSubscribed(Position lastId) {
        lastNotificationId = lastId;
        nextRenewalMillis = loop.nowMillis() + RENEWAL_INTERVAL_MILLIS;
        return new All();
    }

    private ChangedKeys onNotifications(Position after, List<Notification> notifications) {
        List<String> keys = new ArrayList<>();
        for (Notification notification : notifications) {
            lastNotificationId = notification.id();
            keys.addAll(notification.replicaKeys());
        }
        boolean hasGap =
                !notifications.isEmpty() && notifications.getFirst().id().offset() != after.offset() + 1;
        return hasGap ? new All() : new Listed(keys);
    }
}
