package example.shop;

/** Stored as JSON. */
public record Order(String item, int quantity) {}
