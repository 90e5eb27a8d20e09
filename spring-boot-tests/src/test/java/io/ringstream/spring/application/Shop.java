package io.ringstream.spring.application;

import io.micrometer.tracing.Tracer;
import io.ringstream.Delivery;
import io.ringstream.Ringstream;
import io.ringstream.TypedStream;
import io.ringstream.spring.RingstreamCodecs;
import io.ringstream.spring.RingstreamListener;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Accepts orders over HTTP and bills them. */
@SpringBootApplication
@RestController
class Shop {
    record Order(String item, LocalDate day) {}

    record Bill(Order order, String traceId, Set<String> fields) {}

    static final LocalDate DAY = LocalDate.of(2027, 1, 1);

    final List<Bill> bills = new CopyOnWriteArrayList<>();
    private final TypedStream<Order> orders;
    private final Tracer tracer;

    Shop(Ringstream client, RingstreamCodecs codecs, Tracer tracer) {
        this.orders = client.stream("orders").as(codecs.of(Order.class));
        this.tracer = tracer;
    }

    /** Publishes an order and returns the trace id of the request. */
    @GetMapping("/buy/{item}")
    String buyItem(@PathVariable String item) {
        orders.add(item, new Order(item, DAY));
        return tracer.currentSpan().context().traceId();
    }

    @RingstreamListener(stream = "orders", group = "billing")
    void billOrder(Order order, Delivery record) {
        bills.add(new Bill(
                order, tracer.currentSpan().context().traceId(), record.fields().keySet()));
    }
}
