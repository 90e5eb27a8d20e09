package io.ringstream.internal.dispatch;

import io.ringstream.PartitionListener;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Throwables;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes one subscription's partition events to the client's metrics and to the user's listener. On the event loop. */
public final class PartitionEventNotifier {
    private static final Logger log = LoggerFactory.getLogger(PartitionEventNotifier.class);

    private final EventLoop loop;
    private final String subscriptionName;
    private final Supplier<PartitionListener> metricsListener;
    private final @Nullable PartitionListener userListener;
    private final Executor callbackExecutor;
    private long startedCallCount;
    private long returnedCallCount;

    /**
     * Creates a notifier.
     *
     * @param loop the client's event loop
     * @param subscriptionName identifies the subscription in log lines
     * @param metricsListener supplies the listener that is called on the event loop
     * @param userListener the subscription's listener, if it has one
     * @param callbackExecutor calls {@code userListener}; see {@link SubscriptionDispatcher#executeCallback}
     */
    public PartitionEventNotifier(
            EventLoop loop,
            String subscriptionName,
            Supplier<PartitionListener> metricsListener,
            @Nullable PartitionListener userListener,
            Executor callbackExecutor) {
        this.loop = loop;
        this.subscriptionName = subscriptionName;
        this.metricsListener = metricsListener;
        this.userListener = userListener;
        this.callbackExecutor = callbackExecutor;
    }

    /** {@return the number of calls of the user's listener that have returned or thrown} */
    public long getReturnedCallCount() {
        return returnedCallCount;
    }

    /** {@return true while a call of the user's listener is queued or running} */
    public boolean hasPendingCalls() {
        return returnedCallCount < startedCallCount;
    }

    /**
     * Delivers an event. What a listener throws is logged.
     *
     * @param event calls one method of a listener
     * @param continuation runs on the event loop once the user's listener has returned or thrown, or at once if there is none
     */
    public void dispatchEvent(Consumer<PartitionListener> event, Runnable continuation) {
        try {
            event.accept(metricsListener.get());
        } catch (RuntimeException | Error thrown) {
            var _ = loop.getFailureLog().report("the metrics of " + subscriptionName, thrown);
        }
        PartitionListener listener = userListener;
        if (listener == null) {
            continuation.run();
            return;
        }
        startedCallCount++;
        callbackExecutor.execute(() -> callListener(listener, event, continuation));
    }

    private void callListener(PartitionListener listener, Consumer<PartitionListener> event, Runnable continuation) {
        try {
            event.accept(listener);
        } catch (Throwable thrown) {
            log.error("The partition listener of {} failed", subscriptionName, Throwables.toLoggable(thrown));
        } finally {
            loop.execute(() -> {
                returnedCallCount++;
                continuation.run();
            });
        }
    }
}
