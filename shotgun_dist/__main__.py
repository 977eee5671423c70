from shotgun_dist.cli import main

raise SystemExit(main())
