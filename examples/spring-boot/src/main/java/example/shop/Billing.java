package example.shop;

import io.ringstream.Delivery;
import io.ringstream.spring.RingstreamListener;
import org.springframework.stereotype.Component;

/** The partitions, and with them the customers, are divided among the running instances. */
@Component
public class Billing {
    @RingstreamListener(stream = "shop-orders", group = "billing")
    public void bill(Order order, Delivery record) {
        System.out.println("Billed " + record.key() + " for " + order.quantity() + " " + order.item());
    }
}
