package io.ringstream.spring;

import static io.ringstream.spring.TestApplications.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.StringValue;
import io.ringstream.Codec;
import io.ringstream.Delivery;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServers;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import tools.jackson.databind.json.JsonMapper;

@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // Spring calls the listeners
class ListenerTest {
    @RegisterExtension
    static final RedisServers servers = RedisServers.start(1);

    static final List<Object> events = new CopyOnWriteArrayList<>();

    @RegisterExtension
    final TestApplications applications = new TestApplications(servers.get(0));

    record Order(String item) {}

    record Money(int cents) {}

    @BeforeEach
    void clearEvents() {
        events.clear();
    }

    abstract static class GenericBaseListener<T> {
        @RingstreamListener(stream = "orders", group = "inherited")
        void onInheritedBatch(List<T> values) {
            values.forEach(value -> events.add("inherited " + value));
        }
    }

    static class AllSignatures extends GenericBaseListener<Order> {
        @Bean
        static JsonMapper jsonMapper() {
            return new JsonMapper();
        }

        @Bean
        static Codec<Money> moneyCodec() {
            return Codec.of(money -> new byte[money.cents()], bytes -> new Money(bytes.length));
        }

        @RingstreamListener(stream = "orders", group = "record")
        private void onDelivery(Delivery record) {
            events.add("record " + record.key());
        }

        @RingstreamListener(stream = "${shop.stream}", group = "${shop.group:value}")
        void onValue(Order order, Delivery record) {
            events.add("value " + order.item() + " " + record.key());
        }

        @RingstreamListener(stream = "orders", group = "generic")
        void onGenericValue(Map<String, String> json) {
            events.add("generic " + json);
        }

        @RingstreamListener(stream = "orders", group = "text")
        void onText(String json) {
            events.add("text " + json);
        }

        @RingstreamListener(stream = "orders", group = "bytes")
        void onBytes(byte[] json) {
            events.add("bytes " + new String(json, UTF_8));
        }

        @RingstreamListener(stream = "orders", group = "bean")
        void onCustomCodecValue(Money money) {
            events.add("bean " + money.cents());
        }

        @RingstreamListener(stream = "orders", group = "values")
        void onBatch(List<Order> orders, List<Delivery> records) {
            events.add("values " + orders.get(0).item() + " " + records.get(0).key());
        }

        @RingstreamListener(stream = "orders", group = "stage")
        CompletableFuture<?> onValueAsync(Order order, Delivery record) {
            return record.attempt() == 1
                    ? CompletableFuture.failedFuture(new IOException("once"))
                    : CompletableFuture.runAsync(() -> events.add("stage " + order.item()));
        }

        @RingstreamListener(stream = "names", group = "protobuf")
        void onProtobuf(StringValue name) {
            events.add("protobuf " + name.getValue());
        }
    }

    @Test
    void allSignaturesReceiveRecordsWithLazyInitialization() {
        var context =
                applications.start(AllSignatures.class, "shop.stream=orders", "spring.main.lazy-initialization=true");
        RingstreamCodecs codecs = context.getBean(RingstreamCodecs.class);

        getOrdersStream(context).as(codecs.of(Order.class)).add("ann", new Order("tea"));
        context.getBean(Ringstream.class).stream("names")
                .as(codecs.of(StringValue.class))
                .add(StringValue.of("bo"));

        await().untilAsserted(() -> assertEquals(
                Set.of(
                        "record ann",
                        "value tea ann",
                        "generic {item=tea}",
                        "text {\"item\":\"tea\"}",
                        "bytes {\"item\":\"tea\"}",
                        "bean 14",
                        "values tea ann",
                        "inherited Order[item=tea]",
                        "stage tea",
                        "protobuf bo"),
                Set.copyOf(events)));
    }

    static class BatchListener {
        @RingstreamListener(stream = "orders", group = "billing", maxBatchSize = "${size}")
        void bill(List<Delivery> records) {
            events.add(records.size());
        }
    }

    @Test
    void manuallyStartedListenerRespectsMaxBatchSize() {
        var context = applications.start(BatchListener.class, "size=4", "ringstream.listener.auto-startup=false");
        for (int i = 0; i < 10; i++) {
            getOrdersStream(context).add("ann", Map.of());
        }
        assertEquals(List.of(), context.getBean(Ringstream.class).health().subscriptions());

        context.getBean(RingstreamListeners.class).start();

        await().until(() -> events.stream().mapToInt(size -> (int) size).sum() == 10);
        assertEquals(4, events.stream().mapToInt(size -> (int) size).max().orElseThrow());
    }

    static class FailingListener {
        @RingstreamListener(stream = "orders", group = "billing", deadLetterAfter = "2")
        void bill(String text, Delivery record) throws IOException {
            events.add(text + record.attempt());
            if (text.equals("bad")) {
                throw new IOException("no such item");
            }
        }
    }

    @Test
    void failingOrUndecodableRecordIsRetriedThenDeadLettered() {
        var context = applications.start(FailingListener.class, "ringstream.listener.first-back-off=1ms");
        RecordStream orders = getOrdersStream(context);

        orders.add("ann", Map.of("not the value", "x"));
        orders.as(Codec.text()).add("ann", "bad");
        orders.as(Codec.text()).add("ann", "good");

        await().untilAsserted(() -> assertEquals(List.of("bad1", "bad2", "good1"), events));
        assertEquals(2, orders.group("billing").deadLetterCount());
    }

    interface Billing {
        void bill(Delivery record);
    }

    static class BillingListener implements Billing {
        @Override
        @RingstreamListener(stream = "orders", group = "billing")
        public void bill(Delivery record) {
            events.add("handler");
        }
    }

    static class ProxyConfiguration {
        @Bean
        Billing billing() {
            var proxy = new ProxyFactory(new BillingListener());
            proxy.addAdvice((MethodInterceptor) call -> {
                events.add("advice");
                return call.proceed();
            });
            return (Billing) proxy.getProxy();
        }
    }

    @Test
    void listenerIsInvokedThroughBeanProxy() {
        getOrdersStream(applications.start(ProxyConfiguration.class)).add("ann", Map.of());

        await().untilAsserted(() -> assertEquals(List.of("advice", "handler"), events));
    }

    static class NoParameter {
        @RingstreamListener(stream = "orders", group = "billing")
        void bill() {}
    }

    static class NonVoidReturnType {
        @RingstreamListener(stream = "orders", group = "billing")
        Runnable bill(Delivery record) {
            return () -> {};
        }
    }

    static class AsyncVoidMethod {
        @Async
        @RingstreamListener(stream = "orders", group = "billing")
        void bill(Delivery record) {}
    }

    static class InvalidSecondParameter {
        @RingstreamListener(stream = "orders", group = "billing")
        void bill(List<String> values, Delivery record) {}
    }

    static class NoCodec {
        @RingstreamListener(stream = "orders", group = "billing")
        void bill(Order order) {}
    }

    static class NonNumericConcurrency {
        @RingstreamListener(stream = "orders", group = "billing", concurrency = "many")
        void bill(Delivery record) {}
    }

    static class UnresolvedPlaceholder {
        @RingstreamListener(stream = "${unset}", group = "billing")
        void bill(Delivery record) {}
    }

    @ParameterizedTest
    @CsvSource({
        "NoParameter, the method must take a Delivery",
        "NonVoidReturnType, the method must return void",
        "AsyncVoidMethod, an @Async method must return a CompletableFuture",
        "InvalidSecondParameter, the second parameter must be a List<Delivery>",
        "NoCodec, there is no codec for",
        "NonNumericConcurrency, concurrency must be a non-negative integer",
        "UnresolvedPlaceholder, Could not resolve placeholder 'unset'"
    })
    void invalidListenerFailsStartupWithMethodName(String className, String expectedMessage)
            throws ClassNotFoundException {
        String stackTrace =
                applications.startAndGetStackTrace(Class.forName(ListenerTest.class.getName() + "$" + className));

        assertTrue(stackTrace.contains("@RingstreamListener " + className + ".bill: " + expectedMessage), stackTrace);
    }

    private static RecordStream getOrdersStream(ApplicationContext context) {
        return context.getBean(Ringstream.class).stream("orders");
    }
}
