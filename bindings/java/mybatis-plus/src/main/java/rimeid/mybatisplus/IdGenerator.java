package rimeid.mybatisplus;

import static java.util.Objects.requireNonNull;

import com.baomidou.mybatisplus.core.exceptions.MybatisPlusException;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import rimeid.Generator;

/** Takes the place of MyBatis-Plus's own generator, for {@code IdType.ASSIGN_ID} and {@code IdWorker}. */
public final class IdGenerator implements IdentifierGenerator {
    private final Generator ids;

    /** Give this to {@code GlobalConfig.setIdentifierGenerator}. */
    public IdGenerator(Generator ids) {
        this.ids = requireNonNull(ids);
    }

    @Override
    public Long nextId(Object entity) {
        TableInfo table = entity == null ? null : TableInfoHelper.getTableInfo(entity.getClass());
        // MyBatis-Plus would keep the low 32 bits, which repeat within seconds.
        if (table != null && (table.getKeyType() == Integer.class || table.getKeyType() == int.class)) {
            throw new MybatisPlusException("the ID of " + entity.getClass().getName() + " must be a Long or a String");
        }
        return ids.nextId();
    }
}
