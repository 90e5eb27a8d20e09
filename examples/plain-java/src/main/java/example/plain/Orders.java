package example.plain;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** Publishes three orders and bills them. The arguments are Redis addresses. */
public final class Orders {
    private Orders() {}

    public static void main(String[] args) throws InterruptedException {
        try (Ringstream cluster = Ringstream.connect(args)) {
            RecordStream orders = cluster.stream("orders");
            orders.add("customer-42", Map.of("item", "tea"));
            orders.add("customer-7", Map.of("item", "rice"));
            orders.add("customer-42", Map.of("item", "milk"));

            var billed = new CountDownLatch(3);
            orders.group("billing").subscribe(record -> {
                System.out.println("Billed " + record.key() + " for " + record.get("item"));
                billed.countDown();
            });
            billed.await();
        }
    }
}
