package shop;

import jakarta.persistence.EntityManager;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** A service that stores purchases. It needs {@code rimeid.store} and {@code spring.datasource.url}. */
@SpringBootApplication
@RestController
public class Shop {
    private final EntityManager entities;

    Shop(EntityManager entities) {
        this.entities = entities;
    }

    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    @PostMapping("/purchases")
    @Transactional
    public Purchase create(@RequestBody Purchase purchase) {
        entities.persist(purchase);
        return purchase;
    }
}
