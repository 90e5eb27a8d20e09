package io.ringstream.spring;

import static io.ringstream.spring.TestApplications.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Delivery;
import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServers;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // Spring calls the listeners
class HandlerExecutorTest {
    @RegisterExtension
    static final RedisServers servers = RedisServers.start(1);

    static final CompletableFuture<String> listenerThreadName = new CompletableFuture<>();

    @RegisterExtension
    final TestApplications applications = new TestApplications(servers.get(0));

    static class ExecutorConfiguration {
        @Bean
        static ThreadPoolTaskExecutor listenerExecutor() {
            var executor = new ThreadPoolTaskExecutor();
            executor.setThreadNamePrefix("listener-");
            return executor;
        }

        @Bean
        static RingstreamCustomizer executorCustomizer(ThreadPoolTaskExecutor listenerExecutor) {
            return builder -> builder.handlerExecutor(listenerExecutor);
        }

        @RingstreamListener(stream = "orders", group = "billing")
        void onDelivery(Delivery record) {
            listenerThreadName.complete(Thread.currentThread().getName());
        }
    }

    @Test
    void listenersRunOnExecutorFromCustomizer() {
        var context = applications.start(ExecutorConfiguration.class);

        context.getBean(Ringstream.class).stream("orders").add("key", Map.of("item", "tea"));

        await().until(listenerThreadName::isDone);
        assertEquals("listener-1", listenerThreadName.resultNow());
    }
}
