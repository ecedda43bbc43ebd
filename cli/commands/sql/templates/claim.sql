claim := '{claim}'::jsonb || jsonb_build_object('place', {place});
