package io.ringstream.internal.dispatch;

import io.ringstream.internal.concurrent.EventLoop;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Creates the dispatchers of one client, and holds what they share. Thread-safe. */
public final class DispatcherFactory {
    private final EventLoop loop;
    private final PoisonRecordDetector poisonDetector = new PoisonRecordDetector();

    /**
     * Creates a factory.
     *
     * @param loop the client's event loop, which is also the clock for lease deadlines
     */
    public DispatcherFactory(EventLoop loop) {
        this.loop = loop;
    }

    /**
     * Creates the dispatcher of one subscription.
     *
     * @param config the subscription's settings
     * @param handlerExecutor runs the handler and the callbacks. It may delay or reject tasks; one whose {@code execute}
     *     method can block must be wrapped in a {@link NonBlockingExecutor}.
     * @param deadLetterPublisher publishes the records whose retries are exhausted
     * @param failureListener receives, on the event loop, an internal failure after which all partitions should be released
     * @return a dispatcher without partitions
     */
    public SubscriptionDispatcher createDispatcher(
            DispatchConfig config,
            Executor handlerExecutor,
            DeadLetterPublisher deadLetterPublisher,
            Consumer<Throwable> failureListener) {
        return new SubscriptionDispatcher(
                loop, this, poisonDetector, config, handlerExecutor, deadLetterPublisher, failureListener);
    }

    /** {@return true inside a handler or callback of this client, which must not wait for handlers to end} */
    public boolean isHandlerThread() {
        return HandlerRunner.isInWorkerOf(this);
    }

    /**
     * {@return each subscription's share of the client's memory for in-flight records, in bytes}
     *
     * @param subscriptionCount the number of the client's subscriptions
     */
    public static long computeMemoryLimit(int subscriptionCount) {
        return InFlightBudget.computeLimitBytes(subscriptionCount);
    }
}
