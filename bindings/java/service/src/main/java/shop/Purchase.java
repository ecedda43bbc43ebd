package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import rimeid.hibernate.GeneratedId;

/** A row, which may follow another. */
@Entity
public class Purchase {
    @Id
    @GeneratedId
    public Long id;

    public Long followsId;
}
