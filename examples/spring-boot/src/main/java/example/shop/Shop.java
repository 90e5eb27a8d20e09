package example.shop;

import io.ringstream.Ringstream;
import io.ringstream.TypedStream;
import io.ringstream.spring.RingstreamCodecs;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Publishes two orders at startup, and bills orders until it is stopped. */
@SpringBootApplication
public class Shop {
    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    @Bean
    TypedStream<Order> orders(Ringstream cluster, RingstreamCodecs codecs) {
        return cluster.stream("shop-orders").as(codecs.of(Order.class));
    }

    @Bean
    ApplicationRunner checkout(TypedStream<Order> orders) {
        return arguments -> {
            orders.add("customer-42", new Order("tea", 2));
            orders.add("customer-42", new Order("milk", 1));
        };
    }
}
