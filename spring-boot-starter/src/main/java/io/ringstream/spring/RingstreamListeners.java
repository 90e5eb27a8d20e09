package io.ringstream.spring;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.Group;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.Start;
import io.ringstream.Subscription;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanInitializationException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/**
 * Manages the subscriptions of all {@link RingstreamListener} methods. They start after the rest of the application and
 * stop before it, so a running listener can use its database and executors. A non-daemon thread keeps the JVM alive
 * while they run.
 */
public final class RingstreamListeners implements SmartLifecycle {
    /** A higher phase than the web server and the task executors, so listeners start later and stop earlier. */
    private static final int PHASE = DEFAULT_PHASE - 100;

    private final Ringstream client;
    private final RingstreamCodecs codecs;
    private final RingstreamProperties.Listener defaults;
    private final ConfigurableListableBeanFactory beanFactory;

    // Guarded by this.
    private final List<Subscription> subscriptions = new ArrayList<>();

    /** Null unless the listeners are running. {@link #stop} completes it, which ends the keep-alive thread. */
    private volatile @Nullable CompletableFuture<Boolean> stopSignal;

    RingstreamListeners(
            Ringstream client,
            RingstreamCodecs codecs,
            RingstreamProperties.Listener defaults,
            ConfigurableListableBeanFactory beanFactory) {
        this.client = client;
        this.codecs = codecs;
        this.defaults = defaults;
        this.beanFactory = beanFactory;
    }

    /**
     * Validates all listener methods and then subscribes them. If one subscription fails, the others are closed. Does
     * nothing if the listeners are running.
     *
     * @throws BeanInitializationException if a listener's signature or annotation is invalid
     */
    @Override
    public synchronized void start() {
        if (stopSignal != null) {
            return;
        }
        List<Supplier<Subscription>> listeners = findListeners();
        var signal = new CompletableFuture<Boolean>();
        stopSignal = signal;
        try {
            listeners.forEach(listener -> subscriptions.add(listener.get()));
        } catch (RuntimeException e) {
            stop();
            throw e;
        }
        if (!listeners.isEmpty()) {
            // The client uses daemon threads, so an application without a web server would exit immediately.
            Thread.ofPlatform().name("ringstream-keep-alive").daemon(false).start(signal::join);
        }
    }

    /**
     * Closes all subscriptions in parallel. Calls in flight have one close timeout to complete, and the partitions are
     * then released to the other group members. Does nothing if the listeners are not running.
     */
    @Override
    public synchronized void stop() {
        CompletableFuture<Boolean> signal = stopSignal;
        if (signal == null) {
            return;
        }
        try {
            CompletableFuture.allOf(subscriptions.stream()
                            .map(subscription -> CompletableFuture.runAsync(
                                    subscription::close, task -> new Thread(task, "ringstream-stop").start()))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        } finally {
            subscriptions.clear();
            stopSignal = null;
            signal.complete(true);
        }
    }

    /**
     * Tests whether the listeners are running.
     *
     * @return true between {@link #start} and the end of {@link #stop()}
     */
    @Override
    public boolean isRunning() {
        return stopSignal != null;
    }

    /**
     * Tests whether the listeners start with the application context.
     *
     * @return the value of {@code ringstream.listener.auto-startup}
     */
    @Override
    public boolean isAutoStartup() {
        return defaults.autoStartup();
    }

    /**
     * Returns the lifecycle phase.
     *
     * @return a phase above those of the web server and the task executors
     */
    @Override
    public int getPhase() {
        return PHASE;
    }

    /** Scans bean types instead of instances, so that it also finds lazy beans that nothing else instantiates. */
    private List<Supplier<Subscription>> findListeners() {
        List<Supplier<Subscription>> listeners = new ArrayList<>();
        for (String beanName : beanFactory.getBeanNamesForType(Object.class)) {
            Class<?> type = ScopedProxyUtils.isScopedTarget(beanName) ? null : resolveBeanType(beanName);
            if (type == null || type.getName().startsWith("org.springframework.")) {
                continue;
            }
            Map<Method, RingstreamListener> methods =
                    MethodIntrospector.selectMethods(type, (MethodIntrospector.MetadataLookup<RingstreamListener>)
                            method -> AnnotatedElementUtils.findMergedAnnotation(method, RingstreamListener.class));
            methods.forEach((method, annotation) -> {
                try {
                    listeners.add(prepareSubscription(beanFactory.getBean(beanName), type, method, annotation));
                } catch (IllegalArgumentException | IllegalStateException e) {
                    throw new BeanInitializationException(
                            "@RingstreamListener " + type.getSimpleName() + "." + method.getName() + ": "
                                    + e.getMessage(),
                            e);
                }
            });
        }
        return listeners;
    }

    private @Nullable Class<?> resolveBeanType(String beanName) {
        Object instance = beanFactory.getSingleton(beanName);
        Class<?> type = instance != null && AopUtils.isAopProxy(instance)
                ? AopProxyUtils.ultimateTargetClass(instance)
                : AutoProxyUtils.determineTargetClass(beanFactory, beanName);
        return type == null ? null : ClassUtils.getUserClass(type);
    }

    private Supplier<Subscription> prepareSubscription(
            Object bean, Class<?> type, Method method, RingstreamListener annotation) {
        RecordStream stream = client.stream(resolvePlaceholders(annotation.stream()));
        Group baseGroup = stream.group(resolvePlaceholders(annotation.group()))
                .backOff(defaults.firstBackOff(), defaults.longestBackOff())
                .closeTimeout(defaults.closeTimeout())
                .startAt(
                        switch (defaults.startAt()) {
                            case BEGINNING -> Start.BEGINNING;
                            case END -> Start.END;
                        });
        Group groupWithConcurrency = resolveInteger("concurrency", annotation.concurrency(), defaults.concurrency())
                .map(baseGroup::concurrency)
                .orElse(baseGroup);
        Group group = resolveInteger("deadLetterAfter", annotation.deadLetterAfter(), defaults.deadLetterAfter())
                .map(groupWithConcurrency::deadLetterAfter)
                .orElse(groupWithConcurrency);
        int maxBatchSize =
                resolveInteger("maxBatchSize", annotation.maxBatchSize(), null).orElse(defaults.maxBatchSize());
        var listener = new ListenerMethod(bean, type, method, stream, codecs);
        return () -> listener.subscribe(group, maxBatchSize);
    }

    private Optional<Integer> resolveInteger(String attribute, String attributeValue, @Nullable Integer defaultValue) {
        String resolved = resolvePlaceholders(attributeValue).strip();
        if (!resolved.matches("\\d{0,9}")) {
            throw new IllegalArgumentException(
                    attribute + " must be a non-negative integer of at most 9 digits, not '" + resolved + "'");
        }
        return resolved.isEmpty() ? Optional.ofNullable(defaultValue) : Optional.of(Integer.parseInt(resolved));
    }

    private String resolvePlaceholders(String attributeValue) {
        return requireNonNullElse(beanFactory.resolveEmbeddedValue(attributeValue), "");
    }
}
